// `kp check` on the planted faults, with whatever Kokkos the tests are built for.
#include <algorithm>
#include <csignal>

#include "formats/check/result.hpp"
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

struct Planted {
  const char* scenario;
  const char* sentence;
};

std::ptrdiff_t planted_line(const std::string& part) {
  return line_with("wrong_answers.cpp", part);
}

class PlantedFault : public ::testing::TestWithParam<Planted> {};

TEST_P(PlantedFault, IsNamedAndItsCuredTwinIsNot) {
  const Outcome run = check_planted({GetParam().scenario});
  // On a GPU the space follows a View's label.
  EXPECT_TRUE(finds_one(run, {}));
  EXPECT_THAT(replace_all(run.err, " (Cuda)", ""), HasSubstr(GetParam().sentence));
  EXPECT_THAT(run.out, HasSubstr("came to the end"));
  EXPECT_TRUE(finds_nothing(check_planted({GetParam().scenario, "cured"})));
}

INSTANTIATE_TEST_SUITE_P(
    Check, PlantedFault,
    ::testing::Values(
        Planted{"nan", R"(Kernel "divide" put the first NaN in View "speed", at index 17.)"},
        Planted{"float-nan", R"("divide" put the first NaN in View "speed", at index 17.)"},
        Planted{"infinity", R"("divide" put the first infinity in View "speed", at index 17.)"},
        Planted{"float-infinity", R"(put the first infinity in View "speed", at index 17.)"},
        Planted{"host-nan",
                R"(Host code between kernels put the first NaN in View "field", at index 5)"},
        Planted{"copied-nan",
                R"(The deep_copy to "field" from a View with no label put the first NaN)"},
        Planted{"struct-infinity",
                R"("move" put the first infinity in View "particles", at byte 56)"},
        Planted{"raw-infinity", R"("move" put the first infinity in View "raw", at byte 2004)"},
        Planted{"unwritten", R"(Kernel "read" read elements of View "ghosts" that were never )"
                             R"(written, and the result is in View "flux", at index 9.)"},
        Planted{"unwritten-sum", R"(Kernel "add" read elements of View "total" that were never)"},
        Planted{"unwritten-float", R"("ghosts")"}),
    [](const auto& test) { return replace_all(test.param.scenario, "-", "_"); });

TEST(Check, NamesTheLaunchTheRegionsAndTheLineAndStoresThem) {
  const Outcome run = check_planted({"nan"});
  EXPECT_TRUE(
      finds_one(run, {R"((its launch 8, and launch 16 of all kernels), in "solve" / "step")",
                      "Checked: 20 of 20 launches, and 2 Views."}));
  const auto line = planted_line(R"("divide", size)");  // The call starts there, or just before.
  EXPECT_THAT(run.err, ContainsRegex(formatted("at wrong_answers.cpp:({}|{})\n", line - 1, line)));
  const check::Result result = check::result_from_json(run.file(".kp_check"));
  ASSERT_THAT(result.faults, SizeIs(1));
  const check::Fault& fault = result.faults[0];
  EXPECT_EQ(fault.check + ' ' + fault.culprit + ' ' + fault.view, "nan divide speed");
  EXPECT_EQ(fault.index, 17U);
  EXPECT_EQ(fault.launch, 16U);
}

TEST(Check, WhatHasNoLabelIsNamedByItsSource) {
  const Outcome run = check_planted({"unlabelled"});
  EXPECT_TRUE(finds_one(
      run, {"nan_without_labels", formatted("View (no label, made at wrong_answers.cpp:{})",
                                            planted_line("resize(spoilt"))}));
  EXPECT_THAT(run.err, Not(HasSubstr("CombinedFunctorReducer")));
  EXPECT_TRUE(finds_nothing(check_planted({"unlabelled", "cured"})));
}

TEST(Check, AResultOfTheFirstFormatStillOpens) {
  const check::Result result =
      check::result_from_json(read(source_file("tests/view-checker/version-1.kp_check")));
  ASSERT_THAT(result.faults, SizeIs(1));
  EXPECT_EQ(result.faults[0].view, "speed");
  EXPECT_EQ(result.faults[0].suspects.value_or(check::Launches{}).last, 20U);
  EXPECT_EQ(result.checked_launches, 4U);
}

TEST(Check, ANanIsFoundInTheLastThreadsShareOfALargeView) {
  EXPECT_TRUE(finds_one(check_planted({"large-nan"}, {"--from", "16", "--to", "16"}),
                        {"at index 1499017."}));
}

TEST(Check, IntegersWithTheBitsOfANanAreNone) {
  EXPECT_TRUE(finds_nothing(check_planted({"look-alikes"})));
  EXPECT_THAT(check_planted({"look-alikes"}, {"--type", "ints=float"}).err,
              HasSubstr(R"(put the first NaN in View "ints")"));
}

TEST(Check, ViewsCanBeExcludedOrTypedByLabel) {
  const Outcome excluded = check_planted({"nan"}, {"--exclude", "other", "--exclude", "[st]pe+d"});
  EXPECT_TRUE(finds_nothing(excluded));
  EXPECT_THAT(excluded.err, HasSubstr("you excluded them: 1."));
  EXPECT_TRUE(finds_nothing(check_planted({"nan"}, {"--type", " speed = Long "})));
  EXPECT_TRUE(finds_nothing(check_planted({"infinity"}, {"--allow-infinity", "speed"})));
  EXPECT_TRUE(finds_one(check_planted({"nan"}, {"--allow-infinity", "speed"}), {"NaN"}));
}

TEST(Check, WithoutFillingOnlyUnwrittenReadsGoUnseen) {
  EXPECT_TRUE(finds_nothing(check_planted({"unwritten"}, {"--no-fill"})));
  EXPECT_TRUE(finds_one(check_planted({"nan"}, {"--no-fill"}), {"launch 16 of all"}));
}

TEST(Check, ABlockWithoutAHeaderIsCountedAndNotTouched) {
  const Outcome run = check_planted({"bare-block"});
  EXPECT_TRUE(refuses(run, {"saw no View"}));
  EXPECT_THAT(run.out, HasSubstr("untouched"));
  EXPECT_THAT(run.err, HasSubstr("no View's header: 1."));
}

TEST(Check, ACoarseRunPrintsTheCommandThatNamesTheKernel) {
  const auto gated = [] {
    return wide_job()
        .set("KOKKOS_TOOLS_FILTER_INCLUDE", "weigh")
        .run(kp_check({"--tools", "kernel-filter"}, planted({"nan"})));
  };
  const Outcome coarse = check_planted({"nan"}, {"--every", "7"});
  EXPECT_TRUE(finds_one(coarse, {"Something between launch 14 and", "Checked: 2 of 20"}));
  EXPECT_TRUE(finds_one(
      gated(), {"between launch 15 and launch 17", "--from 15 --to 17", "Checked: 10 of 20"}));
  const std::string command = lines_with(coarse.err, "kp check --from").at(0);
  const Outcome fine = wide_job().run(
      {"sh", "-c", formatted(R"(kp() {{ "$0" "$@"; }}; {})", command), program("kp")});
  EXPECT_TRUE(finds_one(fine, {R"(Kernel "divide")", "launch 16 of all", "Checked: 7 of 20"}));
}

TEST(Check, StopRaisesASignalAtTheFirstFault) {
  const Outcome run = check_planted({"nan"}, {"--stop"});
  EXPECT_TRUE(finds_one(run, {"stopped there"}));
  EXPECT_THAT(run.out, IsEmpty());
  const Outcome alone =
      Job("kp_view_checker.so").set("KOKKOS_TOOLS_CHECK_STOP", "1").run(planted({"nan"}));
  EXPECT_EQ(alone.status, 128 + SIGTRAP);
}

TEST(Check, WithoutKpItReportsByItselfAndLeavesTheStatusAlone) {
  const Outcome run = Job("kp_kernel_timer.so;kp_view_checker.so").run(planted({"nan"}));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, AllOf(HasSubstr(R"(KokkosP: check: Kernel "divide" put the first NaN)"),
                             HasSubstr("launch 16 of all")));
  EXPECT_THAT(run.out, HasSubstr("faults found: 1; launches checked: 20 of 20"));
}

TEST(Check, AViewMadeOrFreedInAKernelIsNamedBeforeKokkosHangs) {
  for (const auto& [scenario, sentence] :
       {Planted{"made-inside", R"(View "inner" is made inside kernel "build")"},
        Planted{"freed-inside",
                R"("inner" is freed inside kernel "Kokkos::View::destruction [outer]")"}}) {
    Words command = kp_check({}, planted({scenario}));
    command.insert(command.begin(), {"sh", "-c", R"(exec "$0" "$@" 2>&1)"});
    const RunningJob job = wide_job().start(command);
    job.wait_for_output(sentence);
    if (kokkos_is_at_least(4, 4)) kill(job.pid(), SIGTERM);
    const Outcome run = job.finish();
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, HasSubstr("kp check found 1 fault"));
    EXPECT_TRUE(finds_nothing(check_planted({scenario, "cured"})));
  }
}

TEST(Check, BadUseAndOtherFailuresHaveStatusTwo) {
  EXPECT_TRUE(refuses(check_planted({"nan"}, {"--every", "0"}), {R"(--every is "0")", "from 1"}));
  EXPECT_TRUE(
      refuses(check_planted({"nan"}, {"--type", "x=real"}), {"--type is", "double, float"}));
  EXPECT_TRUE(refuses(check_planted({"nan"}, {"--from", "9", "--to", "3"}), {"--to is before"}));
  EXPECT_TRUE(refuses(check_planted({"nan"}, {"--tolerance", "1e-9"}), {"--against"}));
  EXPECT_TRUE(refuses(Job().run({program("kp"), "check"}), {"kp check -- ./app"}));
  EXPECT_TRUE(refuses(wide_job().run(kp_check({}, {"true"})), {"nothing was checked"}));
  const Words failing{"sh", "-c", R"("$0" nan cured; exit 7)", test_file("wrong_answers")};
  EXPECT_TRUE(refuses(wide_job().run(kp_check({}, failing)), {"could not finish", "status 7"}));
}

}  // namespace
}  // namespace kp::test
