// What `kp` says when something goes wrong, and what it refuses to do.
#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "kp/support.hpp"

namespace kp::test {
namespace {

Outcome run_in_a_script(const std::string& behaviour,
                        const std::vector<std::string>& options = {}) {
  return Job()
      .set("COLUMNS", "1000")
      .run(kp_run(options,
                  {"sh", "-c", R"("$0" "$1"; exit $?)", test_file("misbehaving"), behaviour}));
}

/// A program that leaves a profile of `paths` paths, made earlier, as the run's own.
std::vector<std::string> leaving_a_profile_of(int paths, const Folder& folder) {
  const std::string profile = profiler(Folder())
                                  .set("KOKKOS_TOOLS_RUN_ID", "RUN")
                                  .play([&](StandIn& kokkos) {
                                    for (int path = 0; path < paths; ++path)
                                      kokkos.kernel(std::to_string(path));
                                  })
                                  .file(".kp.json");
  return {"sh", "-c",
          R"(sed "1s/RUN/$KOKKOS_TOOLS_RUN_ID/" "$0" >kp-results/large.kp.json; exit 3)",
          folder.write("large", profile)};
}

TEST(Refusals, ThePageNeverReplacesAnotherKindOfFile) {
  const Folder folder = on_ranks(2, [](StandIn& kokkos, int) { kokkos.kernel("k"); });
  const std::vector<std::string> profiles = folder.files();
  const std::string before = read(profiles[0]);
  for (const std::string& target :
       {profiles[0], folder.write("index.html", "<!doctype html><title>Mine</title>"),
        folder.path()}) {
    const Outcome run = kp(folder, {"report", "--html", target, profiles[1]});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, AllOf(HasSubstr("would write over"), HasSubstr(target)));
  }
  EXPECT_EQ(read(profiles[0]), before);
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(kp(folder, {"report", ".", "--html", "page.html"}).status, 0);
}

TEST(Refusals, OtherFilesAreRefusedByTheirFirstBytes) {
  const Folder folder;
  for (const auto& [name, start, advice] :
       std::vector<std::array<std::string, 3>>{{"trace.json", R"([{"name": "k"},)", "Perfetto"},
                                               {"object.json", R"({"traceEvents": [)", "Perfetto"},
                                               {"a.kp.json.gz", "\x1f\x8b", "unpack"},
                                               {"a.dat", "\x01\x02", "kp_reader"}}) {
    // The rest is zeros, of which a parser that went on would complain.
    std::filesystem::resize_file(folder.write(name, start), 162 * kMiB);
    const Outcome run = kp(folder, {"report", name});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, AllOf(HasSubstr(name), HasSubstr("kp reads profiles (.kp.json)"),
                               HasSubstr(advice)));
    EXPECT_EQ(contains(run.err, "it is JSON, but not"), ends_with(name, ".json")) << run.err;
  }
}

TEST(NoProfile, KpRunSaysWhatHappened) {
  const auto says = [](const std::string& what) {
    return AllOf(HasSubstr(what), Not(HasSubstr("loaded no tool")));
  };
  EXPECT_THAT(run_in_a_script("crash").err, says("aborted with SIGABRT"));
  EXPECT_THAT(run_in_a_script("kill").err, says("was killed by SIGKILL"));
  EXPECT_THAT(run_in_a_script("daemon").err, says("as daemon() does"));
  const Outcome full = Job().run(kp_run(
      {}, {"sh", "-c", R"((ulimit -f 1; "$0" plain) 2>/dev/null)", test_file("misbehaving")}));
  EXPECT_THAT(full.err, says("could not write a file: File too large"));

  const Outcome background = run_in_a_script("daemon-first");
  EXPECT_THAT(background.err, says("left \"misbehaving\" running in the background"));
  background.write("go", "");
  for (int tries = 0; tries < 6000 && background.files(".kp.json").empty(); ++tries) usleep(10000);
  EXPECT_THAT(background.files(".kp.json"), SizeIs(1));

  if (!exists(test_file("known_answers"))) return;  // No MPI.
  EXPECT_THAT(Job().run(kp_run({}, under_mpi(2, {test_file("misbehaving"), "crash"}))).err,
              says("aborted with SIGABRT"));
}

TEST(NoProfile, AKokkosWithoutLibdlIsNamed) {
  const auto complaint = [](const std::string& script) {
    return Job().set("COLUMNS", "1000").run(kp_run({}, {"sh", "-c", script})).err;
  };
  EXPECT_THAT(complaint(test_file("recent_kokkos")),
              ContainsRegex("recent_kokkos\" cannot load tools[^\n]*LIBDL=OFF"));
  EXPECT_THAT(complaint("true " + test_file("misbehaving")),
              AllOf(HasSubstr("loaded no tool"), Not(HasSubstr("cannot load tools"))));
}

TEST(NoProfile, TheDaemonOfAnMpiProgramWithoutALauncherIsNoCause) {
  const auto complaint_beside = [](const std::string& daemon) {
    // It lives for as long as kp does, and has its name before the command ends.
    const std::string script = formatted(
        "cp /bin/sh {0}; ./{0} -c ': >up; while kill -0 $0; do sleep 0.05; done' $PPID "
        ">/dev/null 2>&1 & until [ -e up ]; do sleep 0.01; done",
        daemon);
    return Job().set("COLUMNS", "1000").run(kp_run({}, {"sh", "-c", script})).err;
  };
  EXPECT_THAT(complaint_beside("orted"),
              AllOf(HasSubstr("loaded no tool"), Not(HasSubstr("background"))));
  EXPECT_THAT(complaint_beside("server"), HasSubstr("left \"server\" running in the background"));
}

TEST(NoProfile, AFlightRecordNamesTheSignalOfACrash) {
  const Outcome run = run_in_a_script("crash", {"--tools", "flight-recorder"});
  EXPECT_THAT(run.err, HasSubstr("crashed with SIGABRT, in last words"));
  EXPECT_THAT(kp(run, {"report"}).out,
              AllOf(HasSubstr("crashed with SIGABRT"), Not(HasSubstr("still running"))));
}

TEST(Warnings, NameTheirRank) {
  const Folder folder;
  as_rank(profiler(folder), 0, 2).play([](StandIn&) {});
  EXPECT_TRUE(
      warns_once(as_rank(profiler(folder), 1, 2).play([](StandIn& kokkos) { kokkos.push("r"); }),
                 {"rank 1: "}));
  EXPECT_THAT(text_report(folder), HasSubstr(R"(Warning on rank 1: region "r" was still open)"));
}

TEST(Summary, WithoutMemoryThereIsAMessageAndTheProgramsStatus) {
  if (KP_IS_SANITIZED) GTEST_SKIP() << "the sanitizers need the address space";
  const Folder folder;
  const Outcome run = Job()
                          .in(folder)
                          .prepared_by([] {
                            const rlimit limit{100 * kMiB, 100 * kMiB};
                            setrlimit(RLIMIT_DATA, &limit);
                          })
                          .run(kp_run({}, leaving_a_profile_of(100000, folder)));
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, AllOf(HasSubstr("not enough memory"), HasSubstr("kp-results"),
                             Not(HasSubstr("bad_alloc"))));
}

TEST(Summary, CtrlCEndsALongOne) {
  // Reading a pipe that nobody writes stands for a summary that takes long.
  const RunningJob job =
      Job().start(kp_run({}, {"sh", "-c", "mkfifo kp-results/slow.kp.json; exit 3"}));
  int writer = -1;
  for (int tries = 0; tries < 6000 && writer < 0; ++tries, usleep(10000))
    writer = open(job.folder().path("kp-results/slow.kp.json").c_str(), O_WRONLY | O_NONBLOCK);
  kill(job.pid(), SIGINT);
  const Outcome run = job.finish();
  close(writer);
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("the summary was ended by SIGINT"));
}

TEST(KpRunsVariables, TheOldOneIsSetOnlyWhereItMayBeNeeded) {
  const Folder folder;
  const auto is_set = [&](const std::vector<std::string>& options, const std::string& script) {
    folder.write("job.sh", "printenv KOKKOS_PROFILE_LIBRARY; exit\n" + script);
    return !Job().in(folder).run(kp_run(options, {"sh", "job.sh"})).out.empty();
  };
  EXPECT_TRUE(is_set({}, "$APP"));
  EXPECT_FALSE(is_set({"--kokkos", "4"}, "$APP"));
  EXPECT_FALSE(is_set({}, "mpirun -n 2 " + test_file("recent_kokkos")));
  EXPECT_FALSE(is_set({}, "export KOKKOS_TOOLS_LIBS=theirs.so; $APP"));
  EXPECT_EQ(is_set({}, test_file("recent_kokkos") + "; " + test_file("misbehaving")),
            !kokkos_is_at_least(3, 7));
  EXPECT_THAT(Job().run(kp_run({"--kokkos", "new"}, {"true"})).err, HasSubstr("such as 3.4"));

  EXPECT_THAT(run_in_a_script("plain").err,
              AllOf(HasSubstr("Top kernels"), Not(HasSubstr("KOKKOS_PROFILE_LIBRARY"))));
  const Outcome hidden =
      Job().set("APP", test_file("misbehaving")).run(kp_run({}, {"sh", "-c", "$APP plain"}));
  EXPECT_THAT(hidden.err, HasSubstr("Top kernels"));
  EXPECT_EQ(contains(hidden.err, "kp run --kokkos"), kokkos_is_at_least(3, 7));
  EXPECT_THAT(Job().run(kp_run({}, {"sh", "-c", "kill -ABRT $$"})).err,
              HasSubstr("`kp run --kokkos 4`"));
}

TEST(KpRunsVariables, AListThatItReplacesIsNamed) {
  EXPECT_THAT(Job().set("KOKKOS_TOOLS_LIBS", "theirs.so").run(kp_run({}, {"true"})).err,
              AllOf(HasSubstr(R"(KOKKOS_TOOLS_LIBS is set to "theirs.so")"), HasSubstr("--tools")));
}

TEST(UsersText, AFolderKeepsItsBlanks) {
  const Outcome run = Job().run(kp_run({"-o", " lead "}, {test_file("misbehaving"), "plain"}));
  EXPECT_THAT(run.files(), ElementsAre(StartsWith(run.path(" lead /"))));
}

TEST(UsersText, CharactersThatTurnTheLineAreSpeltOut) {
  const std::string right_to_left{'\xe2', '\x80', '\xae'};
  const Outcome run = profiler(Folder()).play(
      [&](StandIn& kokkos) { kokkos.kernel("a" + right_to_left + "b \xe2\x86\x92 c"); });
  EXPECT_THAT(text_report(run),
              AllOf(HasSubstr("a\\u202eb \xe2\x86\x92 c"), Not(HasSubstr(right_to_left))));
}

TEST(KpRunsSignals, ReachTheProgramOnceHoweverTheyAreSent) {
  for (const auto& [signal, to_the_group] :
       {std::pair(SIGUSR1, true), {SIGUSR1, false}, {SIGRTMIN, false}}) {
    if (signal == SIGRTMIN && is_emulated()) continue;  // The emulator renumbers it.
    const RunningJob job = Job().start(kp_run({}, {test_file("signal_counter")}));
    job.wait_for_output("waiting");
    kill(to_the_group ? -job.pid() : job.pid(), signal);
    job.wait_for_output("signal");
    kill(job.pid(), SIGUSR2);  // Passed on after any second SIGUSR1.
    EXPECT_THAT(lines_with(job.finish().out, "signal"), SizeIs(1));
  }
}

}  // namespace
}  // namespace kp::test
