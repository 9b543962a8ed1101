// The same few loops, assembled for x86-64 and for Arm.
#include "inputs/block_use.hpp"
#include "kp/support.hpp"

namespace kp::test {
namespace {

struct Assembled {
  const char* name;
  const Architecture& (*architecture)();
  bool is_built;
  // The instructions of each are between blanks, and end with a return.
  const char* product;  ///< sum += values[i] * x[columns[i]]
  const char* chase;    ///< place = next[place]
  const char* column;   ///< Loads through the first argument, and adds the second to it.
  const char* wide;     ///< A vector division and fused product, a float's root, and an atomic.
  const char* plain;    ///< Stores its argument and loads it back.
  const char* spill;    ///< The same, with a call in between.
  const char* sum;      ///< sum += factor * values[i]
  const char* scan;     ///< values[i] = sum += values[i]
  const char* horner;   ///< x = factor * x + values[i]
  const char* chase_of_two;  ///< As a compiler unrolls it.
  const char* look_up;       ///< sum += table[int(factor * x[i])]
  const char* bisection;     ///< Loads values[(low + high) / 2], and moves one of the two there.
  const char* halves;        ///< Loads values[i / 2].
};

constexpr std::uint64_t kStart = 0x1000;

class MachineCode : public ::testing::TestWithParam<Assembled> {
 protected:
  void SetUp() override {
    if (!GetParam().is_built) GTEST_SKIP() << architecture().problem;
    ASSERT_NE(architecture().decode, nullptr) << architecture().problem;
  }
  static const Architecture& architecture() { return GetParam().architecture(); }

  static std::vector<Decoded> decoded(const char* hexadecimal) {
    const std::string digits = replace_all(hexadecimal, " ", "");
    std::string bytes;
    for (std::size_t at = 0; at < digits.size(); at += 2)
      bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
    std::vector<Decoded> all = architecture().decode(bytes, kStart);
    EXPECT_EQ(all.size(), split(hexadecimal, " ").size());
    return all;
  }

  /// What is blamed for a sample that has waited for each of the instructions.
  static std::vector<Instruction> blamed(const char* hexadecimal) {
    const std::vector<Decoded> code = decoded(hexadecimal);
    const MachineFunction function(architecture(), code);
    std::vector<Instruction> all;
    for (std::size_t i = 0; i + 1 < code.size(); ++i)
      all.push_back(function.blamed_for_sample_at(code[i + 1].address).value());
    return all;
  }

  static std::vector<Access> accesses(const char* hexadecimal) {
    const std::vector<std::uint64_t> registers(32);
    std::vector<Access> all;
    for (const auto& it :
         MachineFunction(architecture(), decoded(hexadecimal)).accesses_round(kStart, registers))
      all.push_back(it.access);
    return all;
  }
};

TEST_P(MachineCode, TellsHowALoopWalksThroughMemory) {
  EXPECT_THAT(accesses(GetParam().product),
              ElementsAre(Access::sequential, Access::sequential, Access::indirect));
  EXPECT_THAT(accesses(GetParam().chase), ElementsAre(Access::chained));
  EXPECT_THAT(accesses(GetParam().chase_of_two), ElementsAre(Access::chained, Access::chained));
  EXPECT_THAT(accesses(GetParam().look_up), ElementsAre(Access::sequential, Access::indirect));
  EXPECT_THAT(accesses(GetParam().bisection), ElementsAre(Access::indirect));
  EXPECT_THAT(accesses(GetParam().halves), ElementsAre(Access::sequential));
  EXPECT_THAT(accesses(GetParam().column), ElementsAre(Access::strided));
  EXPECT_THAT(accesses(GetParam().wide), ElementsAre(Access::sequential));
}

TEST_P(MachineCode, BlamesTheLoadThatASampleHasWaitedFor) {
  const Instruction load = blamed(GetParam().chase).at(0);
  EXPECT_EQ(load.access, Access::chained);
  EXPECT_EQ(load.loop, kStart);
  EXPECT_EQ(load.loop_rest, 2);
  EXPECT_TRUE(load.is_innermost);
  EXPECT_FALSE(load.could_be_vectorised);
  EXPECT_EQ(blamed(GetParam().product).at(0).loop_bits, 64);
  EXPECT_FALSE(
      MachineFunction(architecture(), decoded(GetParam().chase)).blamed_for_sample_at(kStart + 1));
}

TEST_P(MachineCode, ASumCouldBeVectorisedButNoOtherRecurrence) {
  EXPECT_TRUE(blamed(GetParam().sum).at(0).could_be_vectorised);
  EXPECT_FALSE(blamed(GetParam().scan).at(0).could_be_vectorised);
  EXPECT_FALSE(blamed(GetParam().horner).at(0).could_be_vectorised);
}

TEST_P(MachineCode, KnowsOperationsAndTheirWidths) {
  std::vector<std::pair<Operation, bool>> operations;
  for (const Decoded& it : decoded(GetParam().wide)) {
    if (it.operation != Operation::other) operations.emplace_back(it.operation, is_vector(it.bits));
  }
  EXPECT_THAT(
      operations,
      ElementsAre(std::pair(Operation::division, true), std::pair(Operation::arithmetic, true),
                  std::pair(Operation::square_root, false), std::pair(Operation::locked, false)));
}

TEST_P(MachineCode, IsUnoptimisedOnlyIfItReloadsAnArgumentForNoReason) {
  EXPECT_TRUE(reloads_an_argument(architecture(), decoded(GetParam().plain)));
  EXPECT_FALSE(reloads_an_argument(architecture(), decoded(GetParam().spill)));
  EXPECT_FALSE(reloads_an_argument(architecture(), decoded(GetParam().product)));
}

TEST_P(MachineCode, GivesTheShareOfEachPageThatAStrideUses) {
  const auto use_of = [](const char* loop, std::uint64_t stride, std::size_t elsewhere = 0) {
    const MachineFunction function(architecture(), decoded(loop));
    std::vector<TouchedBlock> blocks{{"table", kMiB, 8 * kMiB, 8 * kMiB}};
    // These are in other code, whose addresses the registers do not give.
    std::vector<std::vector<MachineFunction::Sighting>> samples(
        elsewhere, {{kStart + kMiB, Access::sequential, std::nullopt}});
    for (std::uint64_t row = 0; row < 20; ++row) {
      std::vector<std::uint64_t> registers(32);
      registers.at(architecture().first_argument) = kMiB + 8 + row * row * stride;
      samples.push_back(function.accesses_round(kStart, registers));
    }
    judge_use(blocks, samples);
    return std::pair(blocks[0].least_use, blocks[0].most_use);
  };
  EXPECT_EQ(use_of(GetParam().column, 24), std::pair(1.0, 1.0));
  EXPECT_EQ(use_of(GetParam().column, 512), std::pair(0.125, 0.125));
  EXPECT_EQ(use_of(GetParam().column, 512, 2), std::pair(0.125, 0.125));
  EXPECT_EQ(use_of(GetParam().column, 512, 10), std::pair(0.125, 1.0));
  EXPECT_EQ(use_of(GetParam().column, 16384), std::pair(1.0 / 64, 1.0 / 64));
  EXPECT_EQ(use_of(GetParam().chase, 8), std::pair(0.0, 1.0));
  EXPECT_EQ(use_of(GetParam().product, 8), std::pair(1.0, 1.0));
}

INSTANTIATE_TEST_SUITE_P(
    Of, MachineCode,
    ::testing::Values(
        Assembled{"x86", x86_64_architecture, KP_HAS_ZYDIS,
                  "f20f100cc7 48630c86 f20f590cca f20f58c1 4883c001 4939c0 75e5 c3",
                  "488b04c7 4883ee01 75f6 c3", "f20f5807 4801f7 48ffca 75f4 c3",
                  "62f1f5485e07 c4e2edb8d9 f30f51e4 f048ff06 4883c740 75e7 c3",
                  "55 4889e5 48897df8 488b45f8 c3", "55 4889e5 48897df8 ffd6 488b45f8 c3",
                  "c4e2f1b907 4883c708 48ffca 75f2 c3", "f20f5807 f20f1107 4883c708 48ffca 75ef c3",
                  "c4e2f1a907 4883c708 48ffca 75f2 c3", "488b04c7 488b04c7 4883ee01 75f2 c3",
                  "f20f100f f20f59ca f2480f2cc1 f20f5804c6 4883c708 48ffca 75e5 c3",
                  "488d0416 48d1e8 48390cc7 480f47d0 480f46f0 49ffc8 75e8 c3",
                  "4889d0 48d1e8 f20f5804c7 48ffca 75f0 c3"},
        Assembled{
            "Arm", arm_architecture, KP_HAS_CAPSTONE,
            "017864fc 2578a4b8 427865fc 2000421f 84040091 9f0003eb 41ffff54 c0035fd6",
            "027862f8 210400f1 c1ffff54 c0035fd6", "010040fd 0000018b 420400f1 a1ffff54 c0035fd6",
            "0004c13c 00fc616e 0218c14f 84c0211e 23fc5fc8 62ffffb5 c0035fd6",
            "fd7bbea9 fd030091 e00f00f9 e00f40f9 c0035fd6",
            "fd7bbea9 e00f00f9 20003fd6 e00f40f9 c0035fd6",
            "028440fc 2000421f 420400f1 a1ffff54 c0035fd6",
            "010040fd 0028611e 008400fc 420400f1 81ffff54 c0035fd6",
            "028440fc 0008411f 420400f1 a1ffff54 c0035fd6",
            "027862f8 027862f8 210400f1 a1ffff54 c0035fd6",
            "018440fc 2108621e 2300789e 217863fc 0028611e 420400f1 41ffff54 c0035fd6",
            "2400028b 84fc41d3 057864f8 bf0003eb 8280829a 2180849a c60400f1 21ffff54 c0035fd6",
            "44fc41d3 017864fc 420400f1 a1ffff54 c0035fd6"}),
    [](const auto& it) { return it.param.name; });

}  // namespace
}  // namespace kp::test
