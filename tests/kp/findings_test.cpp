#include "kp/support.hpp"

namespace kp::test {
namespace {

// The same faults as examples/planted_faults.cpp, but on the test clock, so that no time is real.
void plant(StandIn& kokkos, const std::string& fault, bool mended, int rank) {
  const auto planted = [&](const char* name) { return !mended && fault == name; };
  pass(planted("host-setup") ? 1000 : 1);
  kokkos.push("loop");
  kokkos.allocate("table", 0x100, 12 * kMiB);
  kokkos.allocate("Kokkos::Serial::scratch_mem", 0x200, 4096);
  for (int step = 0; step < 100; ++step) {
    const bool is_first = step == 0;
    if (is_first || planted("allocation-in-loop")) {
      kokkos.allocate("work", 0x300, 8 * kMiB);
      kokkos.kernel("Kokkos::View::initialization [work] via memset", 0.5);
    }
    if (is_first || planted("repeated-copy")) kokkos.copy("d", "Host", "h", "Host", 8 * kMiB, 0.5);
    if (is_first || planted("fences")) kokkos.kernel("wait", 0.5, Kind::fence);
    for (int i = 0; i < 100 && planted("short-kernels"); ++i)
      kokkos.kernel("tiny", 0.001, Kind::parallel_for, kOpenMp);
    pass(planted("outside-kokkos") ? 3 : 0.01);
    kokkos.kernel(planted("unlabelled-kernels") ? "main()::<lambda(int)>" : "work",
                  planted("imbalance") && rank == 1 ? 3 : 1);
    if (step == 99 || planted("allocation-in-loop")) kokkos.free("work", 0x300, 8 * kMiB);
  }
  if (!planted("leak")) kokkos.free("table", 0x100, 12 * kMiB);
  kokkos.pop();
}

class Findings : public ::testing::TestWithParam<std::string> {
 protected:
  static std::vector<std::string> found(bool mended) {
    const Folder folder;
    for (int rank = 0; rank < 2; ++rank) {
      Job("kp_space_time_stack.so")
          .with_profile()
          .in(folder)
          .set("PMI_RANK", std::to_string(rank))
          .play([&](StandIn& kokkos) { plant(kokkos, GetParam(), mended, rank); });
    }
    return findings_of(folder);
  }
};

TEST_P(Findings, APlantedFaultIsFoundAndItsMendedTwinGetsNone) {
  EXPECT_THAT(found(false), ElementsAre(GetParam()));
  EXPECT_THAT(found(true), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(, Findings,
                         ::testing::Values("short-kernels", "allocation-in-loop", "repeated-copy",
                                           "fences", "host-setup", "outside-kokkos", "imbalance",
                                           "leak", "unlabelled-kernels"),
                         [](const auto& test) { return replaced(test.param, "-", "_"); });

TEST(FindingsInRealPrograms, ThoseThatNeedNoClockAreFoundInTheExample) {
  for (const std::string fault : {"leak", "allocation-in-loop"}) {
    const Job job = Job("kp_space_time_stack.so").with_profile();
    const std::string example = test_file("../examples/planted_faults");
    EXPECT_THAT(findings_of(job.run({example, fault})), Contains(fault));
    EXPECT_THAT(findings_of(job.run({example, fault, "mended"})), Not(Contains(fault)));
  }
}

}  // namespace
}  // namespace kp::test
