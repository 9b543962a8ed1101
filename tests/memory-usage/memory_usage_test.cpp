#include "support/testing.hpp"

namespace kp::test {
namespace {

Job memory_usage() { return Job("kp_memory_usage.so"); }

std::vector<std::string> column(const std::string& usage, std::size_t index) {
  std::vector<std::string> values;
  for (const std::string& row : lines(usage)) {
    if (row[0] != '#') values.push_back(split(row, " ").at(index));
  }
  return values;
}

constexpr std::string_view kHeader =
    "# Dst Mem Space     Src Mem Space    Total-Data-Transferred(MB)\n";

TEST(MemoryUsage, ThreeLargeViewsCopiedToTheirMirrorsAndBack) {
  const Outcome run = memory_usage().run_kokkos("mirrors");
  ASSERT_TRUE(is_clean(run));
  EXPECT_EQ(run.out, "");
  EXPECT_EQ(run.file("-Host.memspace_transfers"), std::string(kHeader) + "Host Host 4577.6 \n");
  EXPECT_THAT(column(run.file("-Host.memspace_usage"), 1),
              ElementsAre("762.9", "1525.9", "2288.8", "1525.9", "762.9", "0.0"));
}

TEST(MemoryUsage, RowsHoldTimeSizeAndPeaks) {
  const Outcome run = memory_usage().play([](StandIn& kokkos) {
    pass(1.5);
    kokkos.allocate("v", 0x100, 3 * kMiB / 2, "Cuda");
    pass(2000);
    kokkos.free("v", 0x100, 3 * kMiB / 2, "Cuda");
  });
  EXPECT_THAT(
      lines(run.file("-Cuda.memspace_usage")),
      ElementsAre("# Space Cuda", "# Time(s)  Size(MB)   HighWater(MB)   HighWater-Process(MB)",
                  StartsWith("0.001500 1.5 1.5 "), StartsWith("2.001500 0.0 1.5 ")));
}

TEST(MemoryUsage, EachFileHoldsTheCopiesIntoItsSpace) {
  const Outcome run = memory_usage().play([](StandIn& kokkos) {
    kokkos.allocate("h", 0x100, kMiB);
    kokkos.copy("d", "Cuda", "h", "Host", 3 * kMiB);
    kokkos.copy("h", "Host", "d", "Cuda", kMiB);
    kokkos.copy("d", "Cuda", "d", "Cuda", 2 * kMiB);
    kokkos.copy("d", "Cuda", "(none)", "Host", 64 * kMiB);
  });
  EXPECT_EQ(run.file("-Host.memspace_transfers"),
            std::string(kHeader) + "Host Host 0.0 \nHost Cuda 1.0 \n");
  EXPECT_EQ(run.file("-Cuda.memspace_transfers"),
            std::string(kHeader) + "Cuda Host 3.0 \nCuda Cuda 2.0 \n");
}

TEST(MemoryUsage, AFillIsNoTransferButAViewNamedScalarIs) {
  EXPECT_THAT(memory_usage().run_kokkos("fill-and-copy").file("-Host.memspace_transfers"),
              EndsWith("Host Host 100.0 \n"));
  EXPECT_THAT(memory_usage().run_kokkos("view-named-scalar").file("-Host.memspace_transfers"),
              EndsWith("Host Host 1.0 \n"));
}

TEST(MemoryUsage, TheLastColumnIsTheHostProcess) {
  const Outcome run = memory_usage().play([](StandIn& kokkos) {
    kokkos.allocate("first", 0x100, kMiB, "Cuda");
    const std::vector<char> touched(100 * kMiB, 1);
    pass(1);
    kokkos.allocate("second", 0x200, kMiB, "Cuda");
    require(touched.back() == 1, "touched");
  });
  const std::string usage = run.file("-Cuda.memspace_usage");
  EXPECT_THAT(column(usage, 2), ElementsAre("1.0", "2.0"));
  const double grown = std::stod(column(usage, 3)[1]) - std::stod(column(usage, 3)[0]);
  EXPECT_THAT(grown, AllOf(Ge(90), Le(1000)));  // Sanitizers add shadow memory.
}

TEST(MemoryUsage, EachSpaceIsKeptApartWhateverItsName) {
  const Outcome run = memory_usage().play([](StandIn& kokkos) {
    for (int i = 0; i < 16; ++i) kokkos.allocate("v", 0x100, kMiB, "Invented" + std::to_string(i));
    std::uint64_t megabytes = 1;
    for (const char* name : {"Host", "HIP", "CudaHostPinned", "../a/b"}) {
      kokkos.allocate("v", 0x100, ++megabytes * kMiB, name);
    }
  });
  EXPECT_THAT(run.files(".memspace_usage"), SizeIs(20));
  EXPECT_THAT(column(run.file("-Host.memspace_usage"), 1), ElementsAre("2.0"));
  EXPECT_THAT(column(run.file("-HIP.memspace_usage"), 1), ElementsAre("3.0"));
  EXPECT_THAT(column(run.file("-..%2Fa%2Fb.memspace_usage"), 1), ElementsAre("5.0"));
}

TEST(MemoryUsage, EightThreadsGiveExactTotals) {
  const Outcome run = memory_usage().play([](StandIn& kokkos) {
    on_threads(8, [&](int thread) {
      const std::uintptr_t base = 0x100000U * static_cast<std::uintptr_t>(thread + 1);
      for (std::uintptr_t i = 0; i < 1000; ++i) kokkos.allocate("v", base + i * 64, kMiB);
      for (std::uintptr_t i = 1; i < 1000; ++i) kokkos.free("v", base + i * 64, kMiB);
      kokkos.free("stranger", 0x8, kMiB);
    });
  });
  EXPECT_TRUE(warns_once(run, {"\"stranger\""}));
  const std::vector<std::string> sizes = column(run.file(".memspace_usage"), 1);
  EXPECT_THAT(sizes, SizeIs(8 * 1999));
  EXPECT_EQ(sizes.back(), "8.0");
}

}  // namespace
}  // namespace kp::test
