#include "support/testing.hpp"

namespace kp::test {
namespace {

struct Variant {
  double kernel_ms = 2;
  double noise_ms = 0;  // Added to every other call, as a busy machine would.
  double tiny_ms = 0.1;
  std::uint64_t copied = 8 * kMiB;
  std::uint64_t allocated = 64 * kMiB;
  int calls = 100;
  const char* last_kernel = "finish";
};

template <class Change>
Folder run_variant(Change change, const Folder& folder = Folder()) {
  Variant variant;
  change(variant);
  Job("kp_space_time_stack.so").with_profile().in(folder).play([&](StandIn& kokkos) {
    kokkos.push("solve");
    kokkos.allocate("v", 0x100, variant.allocated);
    for (int i = 0; i < variant.calls; ++i)
      kokkos.kernel("sweep", variant.kernel_ms + i % 2 * variant.noise_ms);
    for (int i = 0; i < 100; ++i) kokkos.kernel("steady", 8);
    kokkos.kernel("tiny", variant.tiny_ms);
    kokkos.copy("a", "Host", "b", "Host", variant.copied);
    kokkos.kernel(variant.last_kernel);
    kokkos.pop();
  });
  return folder;
}

Outcome kp_diff(const Folder& before, const Folder& after, const char* limit = "10%") {
  return Job().run({program("kp"), "diff", before.path(), after.path(), "--fail-above", limit});
}

Folder baseline() {
  return run_variant([](Variant&) {});
}

TEST(KpDiff, FlagsAKernelMadeAFifthSlower) {
  const Folder slower = run_variant([](Variant& it) { it.kernel_ms = 2.4; });
  const Outcome run = kp_diff(baseline(), slower);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(lines_with(run.out, "+"),
              ElementsAre(ContainsRegex("time +200 ms +240 ms +\\+20.0% +solve / sweep")));
  EXPECT_EQ(kp_diff(baseline(), slower, "25").status, 0);
  EXPECT_EQ(kp_diff(slower, baseline()).status, 0);
}

TEST(KpDiff, NoiseAndTinyNodesDoNotTripIt) {
  EXPECT_EQ(kp_diff(baseline(), run_variant([](Variant& it) {
                      it.noise_ms = 2;
                      it.tiny_ms = 1;
                    }))
                .status,
            0);
  // Of several runs on one side, one slow one is noise too.
  EXPECT_EQ(
      kp_diff(baseline(), run_variant([](Variant& it) { it.kernel_ms = 9; }, baseline())).status,
      0);
}

TEST(KpDiff, ShowsCallsBytesMemoryAndWhatIsNewOrGone) {
  const Outcome run = kp_diff(baseline(), run_variant([](Variant& it) {
                                it = {2, 0, 0.1, 16 * kMiB, 96 * kMiB, 150, "other"};
                              }));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out,
              AllOf(ContainsRegex("time +200 ms +300 ms"),
                    ContainsRegex("bytes copied +8.00 MiB +16.0 MiB"),
                    ContainsRegex("peak memory +64.0 MiB +96.0 MiB +\\+50.0% +Host"),
                    ContainsRegex("calls +100 +150"), ContainsRegex("new [^\n]*solve / other"),
                    ContainsRegex("gone [^\n]*solve / finish")));
}

TEST(KpDiff, BadUseIsStatusTwo) {
  EXPECT_EQ(kp_diff(baseline(), Folder()).status, 2);
  for (const char* limit : {"ten", "2,5%", "0.1"}) {
    const Outcome run = kp_diff(baseline(), baseline(), limit);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(limit));
  }
}

}  // namespace
}  // namespace kp::test
