// Which files are one run.
#include <csignal>
#include <fstream>

#include "inputs/flight_record.hpp"
#include "kp/support.hpp"
#include "runtime/io/process.hpp"

namespace kp::test {
namespace {

std::function<void(StandIn&, int)> one_kernel_named(const std::string& label) {
  return [label](StandIn& kokkos, int /*rank*/) { kokkos.kernel(label, 100); };
}

TEST(Runs, ALaterAndSmallerLaunchIntoTheSameFolderStandsAlone) {
  for (const char* second_launch : {"2", ""}) {
    const Folder folder = on_ranks(4, one_kernel_named("of four"));
    for (int rank = 0; rank < 2; ++rank) {
      Job job = profiler(folder).set("PMI_RANK", std::to_string(rank)).set("PMI_SIZE", "2");
      if (*second_launch != '\0') job.set("PMI_JOBID", second_launch);
      job.play([](StandIn& kokkos) { kokkos.kernel("of two", 100); });
    }
    EXPECT_THAT(text_report(folder),
                AllOf(HasSubstr("on 2 ranks"), HasSubstr("Findings: none"),
                      HasSubstr("latest of 2 runs"), Not(HasSubstr("of four"))));
    EXPECT_THAT(kp(folder, {"report", ".", "--run", "1"}).out,
                AllOf(HasSubstr("on 4 ranks"), Not(HasSubstr("of two"))));
  }
}

TEST(Runs, LaunchesThatOverlapInTimeAreKeptApart) {
  const Folder folder;
  for (const int rank : {0, 1}) {
    for (const char* launch : {"left", "right"})
      as_rank(profiler(folder), rank, 2, launch).play([&](StandIn& kokkos) {
        kokkos.kernel(launch);
      });
  }
  const Json report = json_report(folder);
  EXPECT_THAT(report["profile"]["ranks"], SizeIs(2));
  ASSERT_THAT(report["kernels"], SizeIs(1));
  EXPECT_EQ(report["kernels"][0]["name"], "right");
}

TEST(Runs, EachLauncherGivesItsRanksOneName) {
  using Variables = std::map<std::string, std::string>;
  const auto launch_of = [](const Variables& variables) -> std::string {
    Job job = profiler(Folder());
    for (const auto& [name, value] : variables) job.set(name, value);
    return profile_of(job.play([](StandIn&) {}))["run"]["launch"];
  };
  for (const auto& [rank, size, job] : std::vector<std::array<std::string, 3>>{
           {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
           {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MPIRUN_ID"},
           {"PMI_RANK", "PMI_SIZE", "I_MPI_HYDRA_UUID"},
           {"PALS_RANKID", "PMI_SIZE", "PALS_APID"},
           {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID"},
           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID"}}) {
    const std::string first = launch_of({{rank, "0"}, {size, "2"}, {job, "7"}});
    EXPECT_THAT(first, SizeIs(16)) << rank;
    EXPECT_EQ(launch_of({{rank, "1"}, {size, "2"}, {job, "7"}}), first) << rank;
    EXPECT_NE(launch_of({{rank, "1"}, {size, "2"}, {job, "8"}}), first) << rank;
  }
}

TEST(Runs, RankAndSizeComeFromOneLauncher) {
  const Json profile = profile_of(profiler(Folder())
                                      .set("PALS_RANKID", "1")
                                      .set("FLUX_TASK_RANK", "1")
                                      .set("FLUX_JOB_SIZE", "2")
                                      .play([](StandIn&) {}));
  EXPECT_EQ(profile["run"]["rank_count"], 2);
}

TEST(Runs, AShellThatLooksLikeRankZeroGetsItsOwnProgram) {
  const Folder folder;
  const Job shell = Job()
                        .in(folder)
                        .set("SLURM_PROCID", "0")
                        .set("SLURM_STEP_NUM_TASKS", "4")
                        .set("SLURM_STEP_ID", "0");
  shell.run(kp_run({}, {test_file("kokkos_scenarios"), "tour"}));
  const Outcome second = shell.run(kp_run({}, {test_file("kokkos_scenarios"), "printing"}));
  EXPECT_THAT(second.err, AllOf(HasSubstr("second"), Not(HasSubstr("solve"))));
  EXPECT_THAT(kp(folder, {"report"}).out,
              AllOf(HasSubstr("latest of 2 runs"), Not(HasSubstr("solve"))));
  EXPECT_THAT(second.files(), SizeIs(2));
}

TEST(Runs, AScriptOfThreeProgramsIsOneRunOfThree) {
  const Folder folder;
  const std::string example = test_file("../examples/planted_faults");
  folder.write("job.sh", formatted("'{0}' printing; '{1}' leak; '{0}' tour\n",
                                   test_file("kokkos_scenarios"), example));
  const Outcome run =
      Job().in(folder).set("COLUMNS", "200").run(kp_run({"-o", "."}, {"sh", "job.sh"}));
  for (const std::string& text : {run.err, text_report(folder)}) {
    EXPECT_THAT(text, AllOf(HasSubstr("Program 3 of 3"), HasSubstr("Memory never freed (12.0 MiB)"),
                            HasSubstr("second"), HasSubstr("solve"), Not(HasSubstr("ranks"))));
  }
  const Json report = json_report(folder);
  EXPECT_EQ(report["program"], "kokkos_scenarios");
  EXPECT_EQ(report["other_programs"][1]["program"], "planted_faults");
  EXPECT_EQ(report["other_programs"][1]["run"], report["run"]);
  for (const char* choice : {"2", "planted_faults"}) {
    EXPECT_THAT(kp(folder, {"report", ".", "--program", choice}).out,
                AllOf(HasSubstr("lookup table"), Not(HasSubstr("solve"))));
  }
  EXPECT_EQ(kp(folder, {"report", ".", "--program", "4"}).status, 2);
}

TEST(Runs, OfManyProgramsTheSummaryHasATableAndTheLongest) {
  const Outcome run = Job().run(kp_run(
      {}, {"sh", "-c", R"(for i in 1 2 3 4 5 6; do "$0" plain; done)", test_file("misbehaving")}));
  EXPECT_THAT(lines_with(run.err, "==== Program"), SizeIs(3));
  EXPECT_THAT(run.err, ContainsRegex("The programs of this run(.|\n)* 6\\. "));
}

TEST(Runs, RanksThatLackTheRunsNameJoinTheirLaunch) {
  const Folder folder;
  as_rank(profiler(folder), 0, 2).set("KOKKOS_TOOLS_RUN_ID", "named").play([](StandIn&) {});
  as_rank(profiler(folder), 1, 2).play([](StandIn&) {});
  const Json report = json_report(folder);
  EXPECT_EQ(report["run"], "named");
  EXPECT_THAT(report["profile"]["ranks"], SizeIs(2));
}

TEST(Runs, EachGpuIsBusyForItsOwnRanksTime) {
  const Folder folder;
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    as_rank(PretendGpu::job(folder), static_cast<int>(rank), 4).play([&](StandIn& kokkos) {
      PretendGpu gpu(kokkos, rank);
      gpu.kernel("k", 0, 8000);
      gpu.fence();
    });
  }
  EXPECT_THAT(lines_with(text_report(folder), ": busy 8.00 s"), SizeIs(4));
  EXPECT_EQ(json_report(folder)["profile"]["ranks"][3]["devices"], Json({"Cuda:3"}));
}

TEST(Runs, RanksThatLeftOnlyFlightRecordsAreShownBesideTheFinishedOne) {
  const Folder folder;
  for (int rank = 0; rank < 4; ++rank) {
    as_rank(profiler(folder, "kp_space_time_stack.so;kp_flight_recorder.so"), rank, 4)
        .play([&](StandIn& kokkos) {
          kokkos.kernel("done");
          if (rank == 0) return;
          kokkos.push(rank == 2 ? "output" : "barrier");
          raise(SIGKILL);
        });
  }
  EXPECT_THAT(text_report(folder),
              AllOf(HasSubstr("Top kernels"), HasSubstr("Ranks 1-3 of 4 left flight records"),
                    Not(HasSubstr("No profile for")),
                    ContainsRegex("Rank 2: [^\n]*in output[^\n]*\n  Ranks 1, 3: [^\n]*in barrier"),
                    HasSubstr("Flight record of rank 3")));
  const FlightRecord record = read_flight_record(read(folder.files(".kp_flight")[0]));
  EXPECT_EQ(record.identity.run, json_report(folder)["run"]);
  EXPECT_EQ(std::tuple(record.rank_count, record.host_threads, record.devices),
            std::tuple(4, 1, "Serial:0"));
}

TEST(Runs, ThreeFoldersAreThreeRunsWhicheverReleaseWroteThem) {
  for (const bool is_old : {false, true}) {
    const Folder all;
    for (const int size : {1, 2, 4}) {
      const Folder run = on_ranks(size, one_kernel_named("k"), Folder(), std::to_string(size));
      for (const std::string& file : run.files())
        all.write(formatted("{}/{}", size, split(file, "/").back()),
                  is_old ? as_first_release(read(file)) : read(file));
    }
    const Outcome run = kp(all, {"report", "1", "2", "4"});
    EXPECT_TRUE(is_clean(run));
    EXPECT_THAT(run.out, AllOf(HasSubstr("Run 3 of 3"), HasSubstr("on 2 ranks"),
                               HasSubstr("on 4 ranks"), Not(HasSubstr("7 ranks"))));
    EXPECT_EQ(contains(run.out, "do not name their launch"), is_old);
  }
}

TEST(Runs, NoFileReplacesAnother) {
  const std::string tools = "kp_space_time_stack.so;kp_memory_events.so;kp_chrome_tracing.so";
  const Outcome again = profiler(Folder(), tools).run({test_file("misbehaving"), "again"});
  for (const char* suffix : {".kp.json", ".mem_events", "-0.json", ".memspace_usage"})
    EXPECT_THAT(again.files(suffix), SizeIs(2)) << suffix;

  const Outcome plugins = profiler(Folder()).play([](StandIn& first) {
    first.kernel("first");
    first.finalize();
    StandIn second(library("kp_space_time_stack.so"), {});
    second.kernel("second");
    second.finalize();
  });
  ASSERT_THAT(plugins.files(), ElementsAre(EndsWith(".kp.json"), EndsWith("_2.kp.json")));
  EXPECT_THAT(read(plugins.files()[0]), HasSubstr("first"));

  // As another PID namespace would leave it; and this run's own checkpoints do replace each other.
  const Outcome same_pid = profiler(Folder(), "kp_space_time_stack.so;kp_flight_recorder.so")
                               .set("KOKKOS_TOOLS_CHECKPOINT", "0.01")
                               .with_real_clock()
                               .prepared_by([] {
                                 for (const char* suffix : {".kp.json", ".kp_flight"})
                                   std::ofstream(Process::current().file_stem() + suffix)
                                       << "theirs";
                               })
                               .play([](StandIn&) { usleep(100'000); });
  ASSERT_THAT(same_pid.files(), SizeIs(3));
  EXPECT_EQ(read(same_pid.files()[0]) + read(same_pid.files()[1]), "theirstheirs");
}

TEST(Runs, OldRunsAreNotParsed) {
  const Folder folder;
  for (const char* name : {"a.kp.json", "b.kp.json"}) {
    const std::string old =
        profiler(Folder()).play([](StandIn& kokkos) { kokkos.kernel("old"); }).file(".kp.json");
    folder.write(name, old.substr(0, old.find("\"nodes\"")) + "what would fail to parse");
  }
  const Outcome run =
      Job().in(folder).run(kp_run({"-o", "."}, {test_file("misbehaving"), "plain"}));
  EXPECT_THAT(run.err, AllOf(HasSubstr("Top kernels"), Not(HasSubstr("cannot read"))));
  EXPECT_TRUE(is_clean(kp(folder, {"report", "."})));
  EXPECT_THAT(kp(folder, {"report", ".", "--run", "1"}).err,
              HasSubstr("a.kp.json: it is not JSON"));
}

}  // namespace
}  // namespace kp::test
