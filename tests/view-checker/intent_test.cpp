// What `kp check` takes for a fault, what for the program's intent, and what it says of its reach.
#include "formats/check/result.hpp"
#include "runtime/kokkos/names.hpp"
#include "view-checker/pretend_view.hpp"
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

constexpr bool follows_stored_nans() {
#ifdef __x86_64__
  return true;
#else
  return false;
#endif
}

TEST(Intent, MovingUnwrittenElementsIsARemarkUntilArithmeticUsesThem) {
  const Outcome moved = check_planted({"unwritten-moved"});
  EXPECT_TRUE(finds_nothing(moved));
  EXPECT_THAT(lines_with(moved.err, "Remark"),
              ElementsAre(HasSubstr(R"(Kernel "read" copied elements of View "ghosts")")));
  EXPECT_TRUE(finds_nothing(check_planted({"halo", "cured"})));
  if (KP_IS_SANITIZED) return;  // See the test of what a reduction returns.
  EXPECT_TRUE(finds_one(check_planted({"halo"}),
                        {R"(Kernel "flux" read elements of View "u")", "what it returns"}));
}

TEST(Intent, ASearchMayStartFromInfinityOrNan) {
  for (const char* how : {"infinity", "nan", "infinity-by-kernel", "nan-by-kernel"}) {
    const Outcome run = check_planted({"search", how});
    EXPECT_TRUE(finds_nothing(run)) << how;
    EXPECT_THAT(run.out, HasSubstr("least 3, of 3")) << how;
  }
}

TEST(Intent, AFillDoesNotHideAnInfinityThatIsMadeLater) {
  if (has_cuda()) GTEST_SKIP() << "a GPU has no flags to tell the two apart";
  EXPECT_TRUE(finds_one(check_planted({"infinity-after-fill"}),
                        {R"(Kernel "divide" put the first infinity in View "speed")"}));
}

TEST(Intent, AStoredNanBehavesAndIsSavedAsWithoutTheChecker) {
  const Outcome alone = Job().run(planted({"missing-data"}));
  for (const Words& options : {Words{}, Words{"--no-guards"}}) {
    const Outcome run = check_planted({"missing-data"}, options);
    EXPECT_TRUE(finds_nothing(run));
    EXPECT_EQ(run.out, alone.out);
  }
}

TEST(Intent, AFillWithNanBlamesTheKernelThatComputesWithIt) {
  if (!follows_stored_nans()) GTEST_SKIP() << "only on x86-64";
  EXPECT_TRUE(finds_one(check_planted({"beta-zero"}),
                        {R"(Kernel "multiply" computed with a NaN that was stored in View "y")",
                         R"(The deep_copy to "y" from a value put the first NaN)"}));
  EXPECT_TRUE(finds_nothing(check_planted({"beta-zero", "cured"})));
}

TEST(Intent, ANanThatHostCodeStoresIsFollowedToItsUse) {
  if (!follows_stored_nans()) GTEST_SKIP() << "only on x86-64";
  EXPECT_TRUE(
      finds_one(check_planted({"host-stored-nan"}),
                {R"(Kernel "second" computed with a NaN)",
                 R"(Host code between kernels put the first NaN in View "field", at index 5.)"}));
}

TEST(Intent, TheProgramStillSeesItsFlags) {
  const Outcome run = check_planted({"flags"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_THAT(run.out, HasSubstr("raised 1, and after clearing 0"));
}

TEST(Reach, ANanThatAReductionReturnsIsFound) {
  if (KP_IS_SANITIZED) GTEST_SKIP() << "a sanitizer may keep local variables off the stack";
  EXPECT_TRUE(finds_one(check_planted({"returned-nan"}),
                        {R"(Kernel "norm" made the first NaN, in the result that it returns)"}));
  EXPECT_TRUE(finds_nothing(check_planted({"returned-nan", "cured"})));
}

TEST(Reach, AnIndexComesWithItsByteAndHowToDecodeIt) {
  EXPECT_TRUE(finds_one(check_planted({"nan"}), {"Index 17 is byte 136", "LayoutRight"}));
}

TEST(Reach, TheLastLineSaysWhatWasSought) {
  EXPECT_THAT(
      lines(check_planted({"nan", "cured"}, {"--no-fill"}).err).back(),
      AllOf(StartsWith("Checked: 20 of 20 launches, and 2 Views. Sought: NaNs"),
            ContainsRegex("Not sought: reads before writes.*differences from a record.*races")));
}

TEST(Reach, WhereNothingWasLookedAtThereIsNoVerdict) {
  const Folder record;
  EXPECT_TRUE(refuses(check_planted({"no-view"}), {"no verdict, since it saw no View"}));
  EXPECT_TRUE(refuses(check_planted({"nan"}, {"--from", "99"}), {"none of the launches"}));
  EXPECT_TRUE(refuses(check_planted({"no-view"}, {"--record", record.path()}),
                      {"would have nothing to compare"}));
}

TEST(Reach, ADeathTestIsNoFailure) {
  if (is_emulated()) GTEST_SKIP() << "the emulator cannot start the program anew";
  const Outcome run = check_planted({"death-test"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_THAT(run.err, HasSubstr("ended abruptly, while their parent went on: 1."));
}

TEST(Reach, TheAdviceAfterACrashFitsIt) {
  EXPECT_THAT(check_planted({"abort"}).err,
              AllOf(HasSubstr("ended by SIGABRT"), Not(HasSubstr("--no-fill"))));
  EXPECT_THAT(check_planted({"abort", "unwritten"}).err, HasSubstr("try --no-fill"));
}

TEST(Reach, ReportShowsACheckAgainUntilThereIsALaterProfile) {
  const Outcome check = check_planted({"nan"});
  Job job = wide_job().in(check);
  const auto report = [&] { return job.run({program("kp"), "report", "."}); };
  EXPECT_THAT(report().out, AllOf(HasSubstr(R"(1. Kernel "divide" put the first NaN)"),
                                  HasSubstr("Checked: 20 of 20")));
  job.run({program("kp"), "run", "-o", ".", "--", test_file("wrong_answers"), "nan"});
  EXPECT_THAT(report().out, AllOf(HasSubstr("divide"), Not(HasSubstr("kp check found"))));
  EXPECT_THAT(
      job.run({program("kp"), "report", source_file("tests/view-checker/version-1.kp_check")}).out,
      HasSubstr("Something between launch 15 and launch 20"));
}

TEST(Reach, OnAFullDiskTheFaultAndTheCauseAreBothSaid) {
  // A limit on the size of files stands in for the disk, and a pipe is no file.
  Words command = kp_check({}, planted({"nan"}));
  if (is_emulated()) GTEST_SKIP() << "the shell cannot start an emulated program";
  command.insert(
      command.begin(),
      {"sh", "-c", R"((trap "" XFSZ; ulimit -f 0; "$0" "$@"; echo status $?) 2>&1 | cat)"});
  EXPECT_THAT(
      wide_job().run(command).out,
      AllOf(HasSubstr(R"(Kernel "divide" put the first NaN)"), HasSubstr("launch 16 of all"),
            HasSubstr("nothing can be written to"), HasSubstr("File too large"),
            Not(HasSubstr("no process loaded")), HasSubstr("status 2")));
}

TEST(Reach, AViewWithoutTypeInformationIsSaidToLackIt) {
  const Outcome run = Job("kp_view_checker.so").play([](StandIn& kokkos) {
    const PretendView view(kokkos, "x", 100);
    kokkos.kernel("k");
  });
  EXPECT_THAT(run.out, HasSubstr("built with -fno-rtti; --type can tell it: 1"));
}

TEST(Reach, ANanFromAGraphIsTheGraphs) {
  const Outcome run = Job("kp_view_checker.so").play([](StandIn& kokkos) {
    const PretendView view(kokkos, "x", 100);
    kokkos.kernel("start");
    for (int step = 1; step <= 3; ++step) {
      kokkos.kernel(std::string(kGraphFence), 0, Kind::fence);
      if (step == 2) view.data()[3] = made_nan();
    }
  });
  EXPECT_THAT(run.err, HasSubstr(R"(The Kokkos graph put the first NaN in View "x")"));
  EXPECT_EQ(check::result_from_json(run.file(".kp_check")).graph_runs, 3U);
}

TEST(Reach, AFenceOrALaunchInsideAKernelIsNamedWhereKokkosWouldHang) {
  const auto inside = [](const char* release, const char* label, Kind kind, std::uint32_t device) {
    return Job("kp_view_checker.so")
        .with_options({{}, 20240906, "Serial", release})
        .play([&](StandIn& kokkos) {
          const std::uint64_t outer = kokkos.begin("outer");
          kokkos.kernel(label, 0, kind, device);
          kokkos.end(outer);
        })
        .err;
  };
  const char* global = "Kokkos::fence: Unnamed Global Fence";
  EXPECT_THAT(inside("4.6.1", global, Kind::fence, 0), HasSubstr(R"("outer" calls a fence from)"));
  EXPECT_THAT(inside("4.6.1", "inner", Kind::parallel_for, kSerial),
              HasSubstr(R"("outer" launches kernel "inner" from its body)"));
  EXPECT_THAT(inside("4.2.0", "inner", Kind::parallel_for, kSerial), IsEmpty());
  EXPECT_THAT(inside("4.6.1", "inner", Kind::parallel_for, kSerial + 1), IsEmpty());
  EXPECT_THAT(inside("4.6.1", "Kokkos::parallel_reduce: own", Kind::fence, kSerial), IsEmpty());
}

// Scanning before and after each launch would read 64 GB.
TEST(Cost, ViewsAreNotScannedAtEveryLaunchAndALateNanIsStillPinned) {
  const Outcome run = Job("kp_view_checker.so").with_real_clock().play([](StandIn& kokkos) {
    const PretendView view(kokkos, "x", 1U << 20U);
    for (int step = 1; step <= 4000; ++step) {
      const std::uint64_t kernel = kokkos.begin("step");
      if (step == 3999) view.data()[3] = made_nan();
      kokkos.end(kernel);
    }
  });
  EXPECT_THAT(run.err,
              AllOf(HasSubstr(R"(Kernel "step" put the first NaN)"), HasSubstr("its launch 3999")));
  EXPECT_LT(check::result_from_json(run.file(".kp_check")).scanned_bytes, 16000 * kMiB);
}

}  // namespace
}  // namespace kp::test
