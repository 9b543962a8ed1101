// `kp check` on accesses outside Views, and on freed ones.
#include <set>

#include "guarded_blocks.hpp"
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

Outcome check_strays(Words words, const Words& options = {}) {
  words.insert(words.begin(), test_file("stray_accesses"));
  return wide_job().run(kp_check(options, words));
}

std::string at_line_with(const std::string& part) {
  return formatted("stray_accesses.cpp:{}\n", line_with("stray_accesses.cpp", part));
}

/// The checker says so where the machine cannot do it.
bool has_watched_edges(const Outcome& run) { return !contains(run.err, "edges were not watched"); }

class Stray : public ::testing::Test {
 protected:
  void SetUp() override {
    if (KP_IS_SANITIZED) GTEST_SKIP() << "the checker leaves these to the sanitizer";
    if (has_cuda()) GTEST_SKIP() << "these are for the host's memory";
  }
};

class StrayCrash : public Stray {
 protected:
  void SetUp() override {
    if (is_emulated()) GTEST_SKIP() << "the emulator dies before the report";
    Stray::SetUp();
  }
};

TEST_F(Stray, AWriteIsNamedWithItsSideAndDistance) {
  for (const auto& [index, words] : std::vector<std::pair<const char*, const char*>>{
           {"1001", R"(past the end of View "field", by 1 element (8 bytes): index 1001 of 1001.)"},
           {"1100", R"(past the end of View "field", by 100 elements (800 bytes))"},
           {"-1", R"(before the start of View "field", by 1 element (8 bytes): index -1 of 1001.)"},
           {"-18", R"(before the start of View "field", by 18 elements)"},
           {"-3000", R"(before the start of View "field", by 3000 elements)"}}) {
    const Outcome run = check_strays({"double", "write", index});
    EXPECT_TRUE(finds_one(run, {R"(Kernel "reach" )", words}));
    EXPECT_THAT(run.out, HasSubstr("came to the end"));
    if (has_watched_edges(run) || std::strlen(index) == 5) {
      EXPECT_THAT(run.err, HasSubstr("At: " + at_line_with("// kernel writes")));
    }
  }
  for (const char* index : {"0", "1000"})
    EXPECT_TRUE(finds_nothing(check_strays({"double", "write", index})));
}

TEST_F(Stray, AReadIsNamedThoughItsValueLeavesNoTrace) {
  if (!has_watched_edges(check_strays({"int", "compare", "0"})))
    GTEST_SKIP() << "this machine cannot watch the edges";
  for (const char* type : {"double", "int"}) {
    // The first of these is in the room that rounds an odd number of `int`s up.
    for (const char* index : {"1001", "1003", "1100", "-1", "-60"}) {
      EXPECT_TRUE(finds_one(check_strays({type, "compare", index}),
                            {R"(Kernel "reach" read )", formatted(": index {} of 1001.", index),
                             "At: " + at_line_with("// kernel reads")}));
    }
    EXPECT_TRUE(finds_nothing(check_strays({type, "compare", "1000"})));
  }
}

TEST_F(Stray, HostCodeIsCoveredToo) {
  for (const char* index : {"1001", "-1", "2000"}) {
    const char* side = index[0] == '-' ? "before the start" : "past the end";
    for (const std::string how : {"read", "write"}) {
      const Outcome run = check_strays({"double", "host-" + how, index});
      EXPECT_TRUE(finds_one(run, {"1. Host code", formatted(R"({} of View "field")", side)}));
      if (has_watched_edges(run)) {
        EXPECT_THAT(run.err, HasSubstr("At: " + at_line_with("// host " + how)));
      }
    }
  }
}

// Launch 499 of a kernel is none of those that are watched.
TEST_F(Stray, CanariesAndPoisonCatchWhatComesBetweenWatches) {
  EXPECT_TRUE(finds_one(
      check_strays({"int", "write", "1001", "499"}),
      {R"(Kernel "reach" wrote past the end of View "field", by 1 element (4)", "its launch 499"}));
  EXPECT_TRUE(finds_one(check_strays({"double", "write", "-2", "499"}),
                        {R"("reach" wrote before the start of View "field", by 2 elements)"}));
  EXPECT_TRUE(finds_one(
      check_strays({"double", "read", "1002", "499"}),
      {R"(Kernel "reach" read past the end of View "field", and the result is in View "result")"}));
}

TEST_F(Stray, AFreedViewIsNamedWithWhereItWasFreed) {
  for (const char* how : {"read", "write"}) {
    EXPECT_TRUE(finds_one(
        check_strays({"dangle", how}),
        {R"(Kernel "apply" )", R"(View "diagonal" after it was freed, at index 3)",
         "At: " + at_line_with("// uses it"), "Freed at: " + at_line_with("// frees the View")}));
  }
  EXPECT_TRUE(finds_one(check_strays({"dangle", "free"}),
                        {R"(a pointer into View "diagonal")", at_line_with("// frees by hand")}));
  EXPECT_TRUE(finds_nothing(check_strays({"dangle", "cured"})));
}

TEST_F(Stray, AFreedViewIsOutOfReachThoughItsPagesAreUsedAgain) {
  EXPECT_TRUE(finds_one(check_strays({"reuse"}),
                        {R"(View "work" after it was freed, at index 70000 of 296997)"}));
  EXPECT_TRUE(finds_nothing(check_strays({"reuse", "cured"})));
}

TEST_F(StrayCrash, OneThatEndsInACrashBlamesOnlyTheFirstView) {
  EXPECT_TRUE(finds_one(check_strays({"overrun"}),
                        {R"(Kernel "append" )", R"(of View "first")", "ended by SIGSEGV"}));
}

TEST_F(StrayCrash, AnIndexThatWasNeverWrittenIsTheCauseOfItsCrash) {
  EXPECT_TRUE(
      finds_one(check_strays({"unwritten-index"}),
                {R"(Kernel "deposit" crashed)", R"(View "cells" that were never written)"}));
}

TEST_F(StrayCrash, ANegativeIndexThatWrapsIn32BitsIsNamedAsMeant) {
  EXPECT_TRUE(finds_one(check_strays({"wrapped-index"}), {R"(before the start of View "field")",
                                                          "index -1 of 1001", "wrapped round"}));
}

TEST_F(Stray, AnAllocatorWithoutASymbolIsKnownFromItsFirstBlockOn) {
  EXPECT_TRUE(finds_one(check_strays({"by-hand"}), {R"(past the end of View "second")"}));
}

TEST_F(Stray, AnExcludedViewIsLeftAlone) {
  EXPECT_TRUE(finds_nothing(check_strays({"double", "write", "1100"}, {"--exclude", "field"})));
}

TEST_F(Stray, GuardsCanBeTurnedOff) {
  const Outcome run = check_strays({"double", "compare", "-1"}, {"--no-guards"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_THAT(run.err, HasSubstr("Not sought: stray accesses (--no-guards)"));
}

TEST_F(Stray, BeyondTheLimitThereAreCanariesAndItSaysSo) {
  EXPECT_TRUE(finds_one(check_strays({"crowd"}), {R"("spill" wrote past the end of View "last")",
                                                  "canaries but no guards, as when over 16384"}));
}

TEST_F(Stray, MemoryThatIsNeverTouchedStaysOutAndIsStillChecked) {
  if (is_emulated()) GTEST_SKIP() << "the emulator's pages are not the program's";
  const Folder record;
  for (const char* mode : {"--record", "--against"}) {
    const Outcome run = check_strays({"pool", "cured"}, {mode, record.path()});
    EXPECT_TRUE(finds_nothing(run));
    EXPECT_LT(run.peak_bytes, 200 * kMiB);
  }
  for (const char* pool : {"pool", "float-pool"}) {
    EXPECT_TRUE(finds_one(check_strays({pool}),
                          {R"("add" read elements of View "pool" that were never written)"}));
  }
}

TEST_F(Stray, ItStandsBackForAnotherAllocator) {
  const Outcome run = wide_job()
                          .set("LD_PRELOAD", test_file("libown_allocator.so"))
                          .run(kp_check({}, {test_file("stray_accesses"), "double", "write", "0"}));
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_THAT(run.err, HasSubstr("Not sought: stray accesses (the program has an allocator"));
}

TEST(Guards, StandBackForASanitizer) {
  const Outcome run = check_strays({"double", "write", "0"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_EQ(contains(run.err, "(the program runs with a sanitizer"), KP_IS_SANITIZED != 0);
}

TEST(Guards, LeaveSystemCallsThreadsAndHandlersAsTheyWere) {
  const Outcome run = check_strays({"inside"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_THAT(run.out, StartsWith("right\n"));
}

TEST(Guards, AViewWhosePagesTheProgramProtectsIsNotRead) {
  const Outcome run = check_strays({"protect"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_THAT(run.err, HasSubstr("had protected pages in them: 1."));
}

TEST_F(Stray, TheZoneIsUsedAgainWithoutTouchingLiveBlocks) {
  if (is_emulated()) GTEST_SKIP() << "the emulator takes long over such mappings";
  const auto blocks = std::make_unique<check::GuardedBlocks>();
  const auto add = [&](std::uint64_t bytes) {
    return reinterpret_cast<std::uintptr_t>(blocks->add(bytes, 0));
  };
  constexpr std::uint64_t kLarge = 1U << 30U;
  std::set<std::uintptr_t> live;
  int rounds = 0;
  for (std::uintptr_t latest = 0, count = 0; rounds < 2; ++count) {
    if (count % 500 == 0) live.insert(add(100));
    const std::uintptr_t block = add(kLarge);
    ASSERT_TRUE(check::is_in_zone(block));
    const auto next = live.lower_bound(block - kLarge);
    ASSERT_TRUE(next == live.end() || *next >= block + 2 * kLarge);
    ASSERT_FALSE(blocks->remove(block + 64));
    ASSERT_TRUE(blocks->remove(block));
    rounds += std::exchange(latest, block) > block ? 1 : 0;
  }
  for (const std::uintptr_t block : live) EXPECT_TRUE(blocks->remove(block));
}

TEST_F(Stray, SmallBlocksThatComeTooFastAreGuardedBySample) {
  if (is_emulated()) GTEST_SKIP() << "the emulator maps too slowly for that";
  const auto blocks = std::make_unique<check::GuardedBlocks>();
  const auto is_guarded = [&](std::uint64_t bytes) {
    return blocks->remove(reinterpret_cast<std::uintptr_t>(blocks->add(bytes, 0)));
  };
  int guarded = 0;
  while (guarded < 1'000'000 && is_guarded(1000)) ++guarded;
  EXPECT_THAT(guarded, AllOf(Ge(4096), Le(999'999)));
  EXPECT_TRUE(is_guarded(5000)) << "another size";
  usleep(2000);
  EXPECT_TRUE(is_guarded(1000));
}

TEST(RealGpu, AStrayWriteIsNamed) {
  if (!has_cuda()) GTEST_SKIP() << "needs a GPU and a Kokkos with CUDA";
  for (const char* index : {"1001", "1100", "-1"}) {
    EXPECT_TRUE(finds_one(check_strays({"double", "write", index, "3"}),
                          {R"(Kernel "reach" wrote )", R"(View "field" (Cuda))",
                           formatted("index {} of 1001", index), "compute-sanitizer --tool"}));
  }
  EXPECT_TRUE(finds_one(check_strays({"double", "write", "1001", "3000"}),
                        {R"(Kernel "reach" wrote past the end)", "its launch 3000"}));
  EXPECT_TRUE(finds_one(check_strays({"double", "read", "1001"}), {"read past the end"}));
  EXPECT_TRUE(finds_nothing(check_strays({"double", "write", "1000", "3"})));
}

}  // namespace
}  // namespace kp::test
