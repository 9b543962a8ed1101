#include "support/testing.hpp"

namespace kp::test {
namespace {

void one_view(StandIn& kokkos) {
  kokkos.push("setup");
  pass(1);
  kokkos.allocate("a view", 0x7fc05a33d040, 4 * kMiB);
  kokkos.kernel("k", 1500);
  kokkos.pop();
  kokkos.free("a view", 0x7fc05a33d040, 4 * kMiB);
}

TEST(MemoryEvents, ListsAllocationsAmongRegions) {
  const Outcome run = Job("kp_memory_events.so").play(one_view);
  EXPECT_EQ(run.out, "KokkosP: MemoryEvents loaded (sequence: 0, version: 20240906)\n");
  EXPECT_THAT(
      lines(run.file(".mem_events")),
      ElementsAre("# Memory Events",
                  "# Time     Ptr                  Size        MemSpace      Op         Name",
                  "0.000000 PushRegion setup {",
                  "0.001000   0x7fc05a33d040        4194304             Host Allocate   a view",
                  "1.501000 } PopRegion ",
                  "1.501000   0x7fc05a33d040       -4194304             Host DeAllocate a view"));
  EXPECT_THAT(run.file("-Host.memspace_usage"), HasSubstr("\n1.501000 0.0 4.0 "));
}

TEST(MemoryEvents, SharesTheUsageFileWithMemoryUsageEvenBehindGates) {
  const Outcome run =
      Job("kp_sampler.so;kp_kernel_filter.so;kp_memory_events.so;kp_memory_usage.so")
          .set("KOKKOS_TOOLS_FILTER_INCLUDE", "nothing")
          .play(one_view);
  EXPECT_THAT(lines(run.file("-Host.memspace_usage")), SizeIs(4));
}

TEST(HighWaterMark, PrintsThePeakOfARealProgram) {
  const Outcome run = Job("kp_hwm.so").run_kokkos("fill-and-copy");
  EXPECT_THAT(
      run.out,
      MatchesRegex(
          "KokkosP: High Water Mark Library Initialized \\(sequence is 0, version: [0-9]+\\)\n\n"
          "KokkosP: Finalization of profiling library.\n"
          "KokkosP: High water mark memory consumption: [0-9]+ kB\n\n"));
  // Two Views of 100 MiB; sanitizers add shadow memory.
  EXPECT_THAT(std::stol(split(lines_with(run.out, " kB").at(0), ":").at(2)),
              AllOf(Ge(204800), Le(2000000)));
}

}  // namespace
}  // namespace kp::test
