// `kp run` before and behind real launchers, and from any folder.
#include <csignal>
#include <filesystem>
#include <thread>

#include "kp/support.hpp"

namespace kp::test {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words waiting_program() { return {test_file("kokkos_scenarios"), "waiting"}; }

/// Leaves the id of the process in a file.
Words noting_pid() { return {"sh", "-c", R"(echo $$ > pid; exec "$@")", "sh"}; }
pid_t noted_pid(const RunningJob& job) { return std::stoi(read(job.folder().path("pid"))); }

Words under_hydra(int ranks, const Words& command) {
  return split("mpiexec.mpich -launcher fork -iface lo -n", " ") + Words{std::to_string(ranks)} +
         command;
}

class Launchers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!exists(test_file("planted_openmpi")) || !exists(test_file("planted_mpich")))
      GTEST_SKIP() << "the tests were built without Open MPI or MPICH";
  }

  /// Rank 1 is on a "node" that, like one behind ssh, inherits nothing. Both are this machine.
  Words on_two_nodes(const Words& words, int ranks = 2) const {
    const std::string agent = folder_.write("agent", R"sh(#!/bin/sh
shift
exec env -i PATH="$PATH" HOME="$HOME" TMPDIR="$(mktemp -d "$0-XXXX")" OMP_PROC_BIND=false sh -c "$*"
)sh");
    std::filesystem::permissions(agent, std::filesystem::perms::owner_all);
    return under_mpi(
        ranks, Words{"--mca", "plm_rsh_agent", agent, "--host", "localhost,127.0.0.2"} + words);
  }

  /// Starts two waiting ranks, and returns once both have begun.
  static RunningJob start_waiting(const Words& command) {
    RunningJob job = Job().start(command);
    job.wait_for_output("waiting\nwaiting");
    return job;
  }

  static void expect_summary(const Outcome& run) {
    EXPECT_THAT(run.files(".kp.json"), SizeIs(2));
    EXPECT_THAT(run.err, AllOf(HasSubstr("on 2 ranks"), HasSubstr("before the wait")));
  }

  const Folder& folder() const { return folder_; }

 private:
  Folder folder_;
};

TEST_F(Launchers, OpenMpiTakesTheToolsToEveryNode) {
  const Words program{test_file("kokkos_scenarios"), "tour"};
  const Outcome run = Job().run(kp_run({}, Words{"timeout", "300"} + on_two_nodes(program)));
  EXPECT_THAT(run.err, AllOf(HasSubstr("on 2 ranks"), Not(HasSubstr("kp: rank"))));
  EXPECT_THAT(run.files(), ElementsAre(EndsWith(".kp.json"), EndsWith(".kp.json")));

  const Outcome script = Job().run(kp_run({}, noting_pid() + on_two_nodes(program)));
  EXPECT_THAT(script.err, ContainsRegex("kp: rank 1 left no file[^\n]*`mpirun kp run"));
}

TEST_F(Launchers, OpenMpiStillDoesWhatTheUserToldIt) {
  const Words show{"sh", "-c",
                   "echo $KOKKOS_TOOLS_LIBS $LD_PRELOAD $KOKKOS_TOOLS_OUTPUT_DIR "
                   "$KOKKOS_TOOLS_CHECKPOINT A=$A $KOKKOS_TOOLS_SIGNALS"};
  const Words theirs{"-x", "A=1", "-x", "KOKKOS_TOOLS_SIGNALS=0"};
  const std::string list = "A=1;KOKKOS_TOOLS_SIGNALS=0";
  const std::string tune = folder().write("tune", joined(theirs, " ") + '\n');
  folder().write(".openmpi/mca-params.conf", "mca_base_env_list=" + list + '\n');
  for (auto [job, launch] : std::vector<std::pair<Job, Words>>{
           {Job(), on_two_nodes(theirs + show)},
           {Job(), on_two_nodes(theirs + show + Words{":", "-n", "1"} + theirs + show, 1)},
           {Job(), on_two_nodes(Words{"--tune", tune} + show)},
           {Job(), on_two_nodes(Words{"--mca", "mca_base_env_list", list} + show)},
           {Job().set("OMPI_MCA_mca_base_env_list", list), on_two_nodes(show)},
           {Job().set("HOME", folder().path()), on_two_nodes(show)}}) {
    const Outcome run = job.set("KOKKOS_TOOLS_CHECKPOINT", "77").run(kp_run({"-o", "a=b"}, launch));
    const Words ranks = lines(run.out);
    ASSERT_THAT(ranks, SizeIs(2)) << run.err;
    EXPECT_EQ(ranks[0], ranks[1]);
    EXPECT_THAT(ranks[0], ContainsRegex("time_stack.so .*preload.so.* /.*/a=b/ 77 A=1 0$"));
  }
}

TEST_F(Launchers, AWordThatOnlyLooksLikeMpirunIsLeftAlone) {
  EXPECT_EQ(Job().run(kp_run({}, {"timeout", "300", "echo", "mpirun", ":"})).out, "mpirun :\n");
}

TEST_F(Launchers, MpichsLaunchesFromOnePortAreTwoRuns) {
  const Job job = profiler(folder()).set("MPIEXEC_PORT_RANGE", "21470:21570");
  for (int launch = 0; launch < 2; ++launch)
    job.run(under_hydra(2, {test_file("kokkos_scenarios"), "tour"}));
  EXPECT_THAT(text_report(folder()), AllOf(HasSubstr("on 2 ranks"), HasSubstr("latest of 2 runs")));
}

/// So that a slow machine can write its profiles before Open MPI's SIGKILL.
Words patient_mpirun(const Words& command) {
  return under_mpi(2, Words{"--mca", "odls_base_sigkill_timeout", "3"} + command);
}

TEST_F(Launchers, TimeoutLeavesProfilesAndASummary) {
  for (const Words& launch :
       {Words{"sh", "-c", R"("$@"; echo survived)", "sh"} + patient_mpirun(waiting_program()),
        under_hydra(2, waiting_program())}) {
    const RunningJob job = start_waiting(Words{"timeout", "300"} + kp_run({}, launch));
    kill(job.pid(), SIGALRM);  // Its time is up.
    expect_summary(job.finish());
  }
}

TEST_F(Launchers, SigtermToMpichLeavesProfilesAndASummary) {
  const RunningJob job = start_waiting(under_hydra(2, kp_run({}, waiting_program())));
  kill(job.pid(), SIGTERM);
  expect_summary(job.finish());
}

TEST_F(Launchers, TheSummaryOutlastsOpenMpisSigkill) {
  // Rank 0 is still waiting for the profile of rank 1 when it is killed.
  const Words ranks{
      "sh", "-c",
      R"([ $OMPI_COMM_WORLD_RANK = 0 ] && exec "$@"; trap "" TERM; echo waiting; exec sleep 300)",
      "sh"};
  // The pipe stays open until the summary is out.
  const RunningJob job =
      start_waiting(Words{"sh", "-c", R"("$@" 2>&1 | cat)", "sh"} + noting_pid() +
                    patient_mpirun(kp_run({}, ranks + waiting_program())));
  kill(noted_pid(job), SIGTERM);
  EXPECT_THAT(job.finish().out, HasSubstr("before the wait"));
}

TEST(KpRunsSignals, ReachTheProgramOnceFromTimeout) {
  for (int trial = 0; trial < 8; ++trial) {
    const RunningJob job = Job().start(Words{"timeout", "-s", "USR1", "300"} + noting_pid() +
                                       kp_run({}, {test_file("signal_counter")}));
    job.wait_for_output("waiting");
    kill(job.pid(), SIGALRM);
    job.wait_for_output("signal");
    kill(noted_pid(job), SIGUSR2);  // Passed on after any second SIGUSR1.
    EXPECT_THAT(lines_with(job.finish().out, "signal"), SizeIs(1));
  }
}

TEST(InstallPrefix, WorksOrIsRefusedWithTheCause) {
  if (is_emulated()) GTEST_SKIP() << "a copy of kp would need the emulator";
  namespace fs = std::filesystem;
  const Folder folder;
  fs::path prefix = folder.path("plain");
  fs::create_directories(prefix / "bin");
  fs::create_directories(prefix / "lib");
  fs::copy(program("kp"), prefix / "bin");
  for (const fs::directory_entry& file : fs::directory_iterator(library(""))) {
    if (starts_with(file.path().filename().string(), "libkp_")) fs::copy(file, prefix / "lib");
  }
  for (const std::string odd : {" ", ":", ";"}) {
    fs::rename(prefix, folder.path('a' + odd + 'b'));
    prefix = folder.path('a' + odd + 'b');
    const Outcome run = Job().run({prefix / "bin/kp", "run", "--", "sh", "-c",
                                   R"(grep -c preload /proc/self/maps && "$0" tour)",
                                   test_file("kokkos_scenarios")});
    EXPECT_EQ(run.status, odd == " " ? 0 : 2);
    EXPECT_THAT(run.err, AllOf(HasSubstr(odd == " " ? "Top kernels" : "at its \"" + odd + '"'),
                               Not(HasSubstr("ld.so"))));
  }
}

}  // namespace
}  // namespace kp::test
