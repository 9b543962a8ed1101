// `kp check` and DualViews: real ones on a GPU, and else played ones.
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

Outcome check_stale(Words scenario, const Words& options = {}) {
  scenario.insert(scenario.begin(), test_file("planted_stale"));
  return wide_job().run(kp_check(options, scenario));
}

std::string at_stale(const std::string& part) {
  return formatted("at planted_stale.cpp:{}", line_with("planted_stale.cpp", part));
}

void expect_stale(const char* scenario, const Words& parts) {
  EXPECT_TRUE(finds_one(check_stale({scenario}), parts));
  EXPECT_TRUE(finds_nothing(check_stale({scenario, "cured"})));
}

/// Who reads a View on the host shows only if it is guarded.
class StaleReads : public ::testing::Test {
  void SetUp() override {
    if (KP_IS_SANITIZED) GTEST_SKIP() << "the guards stand back for a sanitizer";
  }
};

TEST_F(StaleReads, AKernelMissesAChangeThatWasNotMarked) {
  if (is_emulated()) GTEST_SKIP() << "the emulator does not tell a read from a write";
  expect_stale("host-unmarked",
               {R"(Kernel "consume")", R"(the stale device side of DualView "cutoff")",
                "with no modify_host()", at_stale("// makes the cutoffs")});
}

TEST_F(StaleReads, ASyncMissesAChangeThatWasNotMarked) {
  expect_stale("device-unmarked",
               {R"(A sync of DualView "force" to the host did nothing)",
                R"(written by kernel "produce")", at_stale("// has nothing to do")});
}

TEST_F(StaleReads, AKernelIsLaunchedBeforeTheSync) {
  if (is_emulated()) GTEST_SKIP() << "the emulator does not tell a read from a write";
  expect_stale("no-sync", {"no sync_device() followed", "(launch 3 of all kernels)",
                           at_stale("// marks the masses")});
}

TEST_F(StaleReads, AMirrorIsNeverCopied) {
  if (is_emulated()) GTEST_SKIP() << "the emulator does not tell a read from a write";
  expect_stale("mirror", {R"(Kernel "consume")", "whose mirror had changed and was never copied"});
}

TEST(Stale, BothSidesAreMarked) {
  expect_stale("both-marked", {R"(Both sides of DualView "charge")", "loses the host side's change",
                               R"(written by kernel "produce")", at_stale("// marks the other")});
}

TEST(Stale, AKernelChangesASideThatIsNeverSynced) {
  expect_stale("never-synced", {R"(Kernel "produce" changed the stale device side)"});
}

TEST(Stale, ASyncOverwritesWhatWasNotMarked) {
  expect_stale("lost", {R"(A sync of DualView "speed" overwrote its device side)",
                        R"(written by kernel "produce")", at_stale("// overwrites the kernel's")});
}

TEST(Stale, ASideThatNothingNeedsMayBeStale) {
  const Outcome run = check_stale({"on-purpose"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_EQ(run.out, "sum 0\nsum 2000\nsum 3000\nsum 4000\nsum 5000\nsum 6000\n");
  EXPECT_THAT(run.err, HasSubstr("DualViews that were followed: 1."));
}

TEST(Stale, TheSummarySaysWhyNoneWereFollowed) {
  EXPECT_THAT(check_stale({"lost"}, {"--every", "2"}).err,
              HasSubstr("stale DualViews (that takes a look at every launch)"));
  if (has_cuda()) return;
  EXPECT_THAT(check_planted({"nan", "cured"}).err,
              HasSubstr("stale DualViews (in a build for CPUs, both sides are one allocation)"));
}

}  // namespace
}  // namespace kp::test
