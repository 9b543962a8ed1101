// However a program ends under `kp run`, it ends as it would have, and leaves a profile that says
// so.
#include <dlfcn.h>

#include <csignal>
#include <iostream>
#include <random>

#include "runtime/head/checkpoint_schedule.hpp"
#include "source/support.hpp"

namespace kp::test {
namespace {

#define KP_NEEDS_NO_SANITIZER() \
  if (KP_IS_SANITIZED) GTEST_SKIP() << "a sanitizer has its own heap, and takes `sigaction` first"

Job plain_job() {
  const std::string quiet = "handle_segv=0:report_signal_unsafe=0:intercept_tls_get_addr=0";
  return Job().set("COLUMNS", "1000").set("ASAN_OPTIONS", quiet).set("TSAN_OPTIONS", quiet);
}

std::vector<std::string> ending(std::vector<std::string> words) {
  words.insert(words.begin(), test_file("planted_endings"));
  return words;
}

std::string line(const std::string& mark) {
  return marked_line(mark, "planted_endings.cpp", "endings");
}

/// Expects the status and the output that the program has alone, and one file, which is a profile.
Outcome ended_by(const std::vector<std::string>& words, const Job& job = plain_job()) {
  const Outcome alone = plain_job().run(ending(words));
  Outcome run = job.run(kp_run({}, ending(words)));
  EXPECT_EQ(run.status, alone.status) << run.err;
  EXPECT_EQ(run.out, alone.out);
  EXPECT_THAT(run.files(".kp.json"), SizeIs(1));
  EXPECT_THAT(run.files(".kp_end"), IsEmpty());
  EXPECT_THAT(run.files("ran on"), IsEmpty());
  return run;
}

/// What follows the command.
std::string opening_of(const Folder& run) { return lines(kp(run, {"report"}, "1000").out).at(1); }

void expect_the_figures(const Outcome& run) {
  EXPECT_EQ(node_at(profile_of(run), {"solve", "step"})["calls"], 7);
  EXPECT_TRUE(fits_the_schema(run));
}

TEST(Endings, AreSeenThoughSpaceTimeStacksOwnReportLeavesMpiUnmeasured) {
  const Outcome run =
      plain_job().set("KOKKOS_TOOLS_STACK_REPORT", "1").run(kp_run({}, ending({"_exit"})));
  expect_the_figures(run);
}

struct Case {
  std::string name;
  std::string cause;
  std::string deed;
  std::string mark = {};  ///< Of the line that it names.
  bool needs_no_sanitizer = false;
};

std::ostream& operator<<(std::ostream& out, const Case& it) { return out << it.name; }

class EveryEnding : public ::testing::TestWithParam<Case> {};

TEST_P(EveryEnding, LeavesAProfileThatStartsWithIt) {
  const Case& it = GetParam();
  if (it.needs_no_sanitizer) {
    KP_NEEDS_NO_SANITIZER();
  }
  const Outcome run = ended_by({it.name}, plain_job().set("KOKKOS_TOOLS_SIGNAL_DEADLINE",
                                                          it.name == "locked-heap" ? "0.5" : "60"));
  expect_the_figures(run);
  EXPECT_EQ(profile_of(run)["ends"][0]["cause"], it.cause);
  EXPECT_NE(profile_of(run)["run"]["ending"], "finalize");
  const std::string opening =
      "The program (rank 0) " + it.deed + (it.mark.empty() ? "" : " at " + line(it.mark));
  EXPECT_THAT(opening_of(run), AllOf(StartsWith(opening), HasSubstr(", in \"")));
  EXPECT_THAT(run.err, HasSubstr(opening));
  if (it.name == "overrun") return;  // It may or may not hit what the whole profile needs.
  EXPECT_EQ(contains(run.err, "only its raw totals"),
            it.name == "locked-heap" || it.name == "vanish" || it.name == "warned-and-killed");
}

INSTANTIATE_TEST_SUITE_P(
    , EveryEnding,
    ::testing::Values(Case{"crash", "crash", "crashed with SIGSEGV", "crash"},
                      Case{"overflow", "crash", "crashed with SIGSEGV", "overflow", true},
                      Case{"overrun", "crash", "crashed with SIGSEGV", "overrun", true},
                      Case{"locked-heap", "crash", "crashed with SIGSEGV", "crash", true},
                      Case{"vanish", "crash", "crashed with SIGSEGV", "crash", true},
                      Case{"wild-call", "crash", "crashed with SIGSEGV", "wild", true},
                      Case{"cramped-handler", "crash", "crashed with SIGSEGV", "crash", true},
                      Case{"hungry-handler", "crash", "crashed with SIGSEGV", "crash", true},
                      Case{"finalizing-handler", "crash", "crashed with SIGSEGV", "crash", true},
                      Case{"no-descriptors", "crash", "crashed with SIGSEGV", "crash", true},
                      Case{"warned-and-killed", "signal", "was stopped by SIGTERM", "", true},
                      Case{"abort-handled", "crash", "aborted with SIGABRT", "abort", true},
                      Case{"throw", "exception", "threw an uncaught std::logic_error", "throw"},
                      Case{"exit", "exit", "called exit(5)", "exit"},
                      Case{"_exit", "_exit", "called _exit(6)", "_exit"},
                      Case{"raise", "signal", "was stopped by SIGTERM"},
                      Case{"pipe", "signal", "was stopped by SIGPIPE", "", true},
                      Case{"late-default", "signal", "was stopped by SIGTERM", "", true},
                      Case{"late-handler", "_exit", "got SIGTERM, whose handler called _exit(3)",
                           "handler", true}),
    [](const auto& it) { return replaced(it.param.name, "-", "_"); });

TEST(Endings, ACrashInAKernelNamesItsPathInEveryOutput) {
  const Outcome run = ended_by({"crash-in-kernel"}, plain_job().set("OMP_NUM_THREADS", "2"));
  EXPECT_THAT(run.err, HasSubstr("KokkosP: it happened at " + line("crash")));
  const Json told = Json::parse(kp(run, {"report", "--format", "json"}).out)["endings"][0];
  EXPECT_EQ(told["path"], "solve / faulty");
  EXPECT_THAT(sources_of(told), ElementsAre(line("crash")));
  kp(run, {"report", "--html", "page.html"});
  EXPECT_THAT(run.file("page.html"), HasSubstr("crashed with SIGSEGV at " + line("crash")));
}

TEST(Endings, ACrashAfterFinalizeJoinsTheWholeProfile) {
  const Outcome run = ended_by({"crash", "after"});
  expect_the_figures(run);
  EXPECT_EQ(profile_of(run)["run"]["partial"], false);
  EXPECT_THAT(opening_of(run), HasSubstr(line("crash") + ", after Kokkos::finalize"));
  EXPECT_FALSE(profile_of(ended_by({"_exit", "after"})).contains("ends"));
}

TEST(Endings, AFailedAllocationListsTheLargestLiveViews) {
  KP_NEEDS_NO_SANITIZER();
  EXPECT_THAT(ended_by({"allocate"}).err,
              AllOf(HasSubstr(" at " + line("huge")),
                    HasSubstr("live Views were \"greedy\", 8.00 MiB in Host, from " +
                              line("greedy") + "; \"modest\"")));
  EXPECT_THAT(ended_by({"throw"}).err,
              AllOf(HasSubstr("said: no convergence"), Not(HasSubstr("live Views"))));
}

TEST(Endings, AHandlerMayExitInTheMiddleOfAnything) {
  KP_NEEDS_NO_SANITIZER();  // Whose heap's lock hangs this program with no tool.
  for (int round = 0; round < 10; ++round) {
    const Outcome run = ended_by({"exit-in-handler"});
    EXPECT_THAT(opening_of(run), HasSubstr("called exit(4)"));
    EXPECT_EQ(node_at(profile_of(run), {"solve", "step"})["calls"], 7);
  }
}

TEST(Endings, AHandlerMayUseAStreamWhileTheHeapIsLocked) {
  KP_NEEDS_NO_SANITIZER();  // Whose `new` the program cannot replace.
  const Outcome run = ended_by({"print-in-handler"});
  EXPECT_EQ(run.out, "from a handler\n");
  EXPECT_GT(node_at(profile_of(run), {"solve", "io: write"})["calls"], 0);
}

TEST(Endings, AfterAnEarlyKillTheReportIsOfThatRunAndNoDiffPassesIt) {
  const Outcome earlier = ended_by({"none"});
  const Outcome run = plain_job().in(earlier).run(kp_run({}, ending({"kill"})));
  EXPECT_EQ(run.status, 128 + SIGKILL);
  EXPECT_EQ(opening_of(run), "The program (rank 0) was killed by SIGKILL.");
  EXPECT_THAT(kp(run, {"report"}).out, AllOf(HasSubstr("no figures"), Not(HasSubstr("Findings"))));

  const Outcome report = kp(run, {"report", "--format", "json"});
  EXPECT_EQ(Json::parse(report.out).at("kernel_time"), nullptr);
  EXPECT_THAT(kp(run, {"report", "--format", "csv"}).out, IsEmpty());

  const Outcome before = ended_by({"none"});
  for (const Outcome& after : {run, ended_by({"crash"}), ended_by({"exit"})}) {
    const Outcome diff = kp(after, {"diff", before.path("kp-results"), "kp-results"}, "1000");
    EXPECT_EQ(diff.status, 2);
    EXPECT_THAT(diff.err, HasSubstr("did not finish"));
  }
}

TEST(Endings, AKillLosesOnlyWhatCameAfterTheLastCheckpoint) {
  constexpr int kRankWithAnEarlyCheckpoint = 8;
  const RunningJob job =
      as_rank(plain_job(), kRankWithAnEarlyCheckpoint, 9).start(kp_run({}, ending({"sleep"})));
  for (int tries = 0; tries < 6000 && job.folder().files(".kp.json").empty(); ++tries)
    usleep(10000);
  kill(-job.pid(), SIGKILL);
  const Outcome run = job.finish();
  expect_the_figures(run);
  EXPECT_THAT(kp(run, {"report"}, "1000").out, HasSubstr("or has been killed"));
}

TEST(CheckpointSchedule, NeverLeavesOutMoreThanTenSecondsOrATenth) {
  for (int rank = 0; rank < 1000; ++rank) {
    const double duration = rank % 30 / 10.0;
    int count = 0;
    for (double saved = 0, next = first_checkpoint(rank); saved < 86400; ++count) {
      const double written = next + (count > 0 ? duration : 0);
      ASSERT_LE(written - saved, std::max(10.0, written / 10)) << rank;
      saved = std::exchange(next, next_checkpoint(next, duration));
    }
    EXPECT_LT(count, 100);
  }
}

TEST(FatalSignals, NoThreadWakesUpFromItsSleep) {
  for (const int signal : {SIGTERM, SIGSEGV}) {
    // One of many holds the signal for a while, which would give it time to.
    const RunningJob job = as_rank(plain_job(), 1, 2).start(kp_run({}, ending({"sleep"})));
    job.wait_for_output("waiting");
    kill(std::stoi(job.folder().file("pid")), signal);
    const Outcome run = job.finish();
    EXPECT_EQ(run.status, 128 + signal);
    EXPECT_THAT(run.files("ran on"), IsEmpty());
    expect_the_figures(run);
  }
}

TEST(FatalSignals, AThreadThatHoldsALockOfTheReportsGoesOnUntilItHasLeftIt) {
  const RunningJob job = Job("kp_space_time_stack.so")
                             .with_real_clock()
                             .set("KOKKOS_TOOLS_SIGNALS", "1")
                             .set("KOKKOS_TOOLS_SIGNAL_DEADLINE", "100")
                             .start([](StandIn& kokkos) {
                               kokkos.kernel("k");
                               std::cout << "waiting" << std::endl;
                               flockfile(stdout);
                               for (volatile int work = 0; work < 50'000'000;) work = work + 1;
                               funlockfile(stdout);
                               while (true) usleep(10'000);
                             });
  job.wait_for_output("waiting");
  kill(job.pid(), SIGTERM);
  EXPECT_THAT(job.finish().out, HasSubstr("PARTIAL"));
}

TEST(FatalSignals, AtAnyMomentTheyLeaveTheWholeProfile) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  // ThreadSanitizer runs SIGSEGV's handler even within its own lock, which the handler then needs.
  const bool may_fault = dlsym(RTLD_DEFAULT, "__tsan_init") == nullptr;
  for (int round = 0; round < (KP_IS_SANITIZED ? 4 : 40); ++round) {
    const int signal = may_fault && round % 2 == 0 ? SIGSEGV : SIGTERM;
    const std::string tools = library("libkp_source_lines.so") + ";kp_space_time_stack.so";
    const RunningJob job =
        plain_job()
            .with_profile()
            .set(kokkos_is_at_least(3, 7) ? "KOKKOS_TOOLS_LIBS" : "KOKKOS_PROFILE_LIBRARY", tools)
            .set("KOKKOS_TOOLS_SIGNALS", "1")
            .start(ending({"busy"}));
    job.wait_for_output("waiting");
    usleep(static_cast<unsigned>(random() % 5000));
    kill(job.pid(), signal);
    const Outcome run = job.finish();
    ASSERT_EQ(run.status, 128 + signal) << run.err;
    ASSERT_EQ(profile_of(run)["ends"][0]["signal"], signal);
  }
}

TEST(Handlers, TheProgramSeesOnlyItsOwn) {
  KP_NEEDS_NO_SANITIZER();
  EXPECT_THAT(ended_by({"actions"}).out, StartsWith("default ignored own default"));
}

TEST(Handlers, FaultsThatTheyRecoverFromLeaveNoTrace) {
  KP_NEEDS_NO_SANITIZER();
  for (const Outcome& run : {ended_by({"recover"}), ended_by({"recover", "after"})}) {
    EXPECT_THAT(run.err, Not(HasSubstr("SIGSEGV")));
    EXPECT_EQ(profile_of(run)["run"]["ending"], "finalize");
  }
}

// "warned-and-killed" shows that they come before the reports, which could use up their time.
TEST(Handlers, OfAStopSignalAreFollowedByEveryReport) {
  KP_NEEDS_NO_SANITIZER();
  EXPECT_FALSE(profile_of(ended_by({"warned"})).contains("ends"));

  const auto with_timer = [](const std::string& name) {
    return kp_run({"--tools", "kernel-timer"}, ending({name}));
  };
  EXPECT_THAT(plain_job().run(with_timer("late-handler")).files(".dat"), SizeIs(1));
  const RunningJob job = plain_job().start(with_timer("warned-and-sleep"));
  job.wait_for_output("waiting");
  for (int tries = 0; tries < 6000 && job.folder().files(".dat").empty(); ++tries) usleep(10000);
  kill(std::stoi(job.folder().file("pid")), SIGKILL);
  EXPECT_THAT(job.finish().files(".dat"), SizeIs(1));
}

TEST(SanitizedPrograms, RunAndFindNoLeakOfOurs) {
  if (!exists(test_file("asan_static"))) GTEST_SKIP() << "they need a native GCC";
  for (const char* name : {"asan_shared", "asan_static"}) {
    const Outcome run =
        Job().run(kp_run({}, {"env", "ASAN_OPTIONS=detect_leaks=1", test_file(name)}));
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.files(".kp.json"), SizeIs(1));
  }
}

TEST(Handlers, OpenMpiStillPrintsItsBacktraceWhenKokkosCameFirst) {
  if (!exists(test_file("known_answers"))) GTEST_SKIP() << "no MPI";
  const Outcome run = plain_job().run(kp_run({}, under_mpi(1, ending({"mpi-later"}))));
  EXPECT_THAT(run.err, AllOf(HasSubstr("*** Process received signal ***"),
                             HasSubstr("crashed with SIGSEGV at " + line("crash"))));
}

TEST(OurThreads, KeepNoProcessAlive) {
  KP_NEEDS_NO_SANITIZER();
  const Outcome run = ended_by({"worker"});
  EXPECT_EQ(run.out, "worker done\n");
  EXPECT_EQ(node_at(profile_of(run), {"late"})["calls"], 1);
  EXPECT_EQ(ended_by({"worker", "after"}).status, 0);
}

TEST(OurWords, NeverEnterAFileThatTookThePlaceOfStderr) {
  const Outcome run =
      plain_job().run(kp_run({}, {"sh", "-c", R"("$0" data 2>&-)", test_file("planted_endings")}));
  EXPECT_THAT(run.err, HasSubstr("popRegion was called with no region open"));
  EXPECT_EQ(run.file("data.txt"), "1 2 3\n");
}

TEST(EndRecord, Version1StillOpens) {
  const Folder folder;
  const std::string sample = read(source_file("tests/endings/version-1.kp_end"));
  folder.write("a.kp_end", sample);
  const Json profile = json_report(folder)["profile"];
  EXPECT_EQ(profile["ends"][0]["signal"], SIGSEGV);
  EXPECT_EQ(node_at(profile, {"solve", "step"})["calls"], 7);
  EXPECT_EQ(profile["spaces"][0]["peak"]["bytes"], 8000);

  folder.write("a.kp_end", sample.substr(0, sample.size() / 2));
  EXPECT_THAT(kp(folder, {"report", "."}).err, HasSubstr("a.kp_end: it is cut short"));
}

}  // namespace
}  // namespace kp::test
