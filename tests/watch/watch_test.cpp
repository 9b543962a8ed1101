#include <csignal>
#include <ctime>
#include <fstream>
#include <thread>

#include "../debugging/watch/schedule.hpp"
#include "kp/support.hpp"
#include "runtime/io/process.hpp"

namespace kp::test {
namespace {

/// The times at which a rank writes in 1,000 s, if it stands still from `stall` on.
std::vector<int> times_of_writing(int rank, int rank_count, int stall) {
  Schedule schedule(5, rank, rank_count);
  std::vector<int> times;
  for (int time = 1; time <= 1000; ++time) {
    if (schedule.is_due(time, std::max(time - stall, 0))) times.push_back(time);
  }
  return times;
}

TEST(Watch, AHundredThousandRanksWriteAtABoundedRate) {
  for (const auto& [stall, most] : {std::pair{2000, 200}, {100, 1200}}) {
    std::map<int, int> writes;
    for (int rank = 0; rank < 100'000; rank += 100) {
      for (const int time : times_of_writing(rank, 100'000, stall)) writes[time] += 100;
    }
    ASSERT_THAT(writes, Not(IsEmpty()));
    for (const auto& [time, count] : writes) EXPECT_LE(count, most) << time;
  }
}

TEST(Watch, AStallIsWrittenWithinFifteenSeconds) {
  for (const int rank : {0, 4095, 8999}) {
    EXPECT_THAT(times_of_writing(rank, 100'000, 300), Contains(AllOf(Ge(305), Le(315)))) << rank;
  }
}

TEST(Watch, AStallOutsideMpiIsShownAndAFinishedRunLeavesNoFile) {
  const Job job = Job("kp_watch.so").with_real_clock().set("KOKKOS_TOOLS_WATCH_INTERVAL", "0.05");
  const auto stall_until_written = [](StandIn& kokkos) {
    kokkos.push("write_restart");
    const std::string file = Process::current().file_stem() + ".kp_position";
    while (!exists(file) || Json::parse(read(file))["stalled_for"] == 0) std::this_thread::yield();
  };
  const RunningJob running = job.start([&](StandIn& kokkos) {
    stall_until_written(kokkos);
    wait_to_be_killed();
  });
  running.wait_for_output("waiting");
  EXPECT_THAT(kp(running.folder(), {"watch", ".", "--once"}).out,
              AllOf(HasSubstr("rank 0: write_restart, for "), HasSubstr("a hang, or a long step")));
  kill(running.pid(), SIGKILL);
  EXPECT_THAT(text_report(running.finish()), HasSubstr("rank 0: write_restart"));

  EXPECT_THAT(job.play([&](StandIn& kokkos) {
                   stall_until_written(kokkos);
                   kokkos.pop();
                 })
                  .files(),
              IsEmpty());
}

TEST(Watch, ThePaceOfTheOutermostLoopIsShown) {
  const Job job = Job("kp_watch.so").with_real_clock().set("KOKKOS_TOOLS_WATCH_INTERVAL", "0.05");
  const Outcome run = job.play([](StandIn& kokkos) {
    const std::string file = Process::current().file_stem() + ".kp_position";
    kokkos.push("run");
    for (std::string written; !contains(written, "\"pace\"");) {
      kokkos.push("step");
      for (int i = 0; i < 3; ++i) kokkos.kernel("k");
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      written = exists(file) ? read(file) : "";
      std::ofstream("seen") << written;
      kokkos.pop();
    }
    kokkos.pop();
  });
  Json position = Json::parse(run.file("seen"));
  EXPECT_GE(position["pace"]["now"], 0.0009);
  position["pace"].update({{"at_first", 0.005}, {"now", 0.013}});
  position["stalled_for"] = 0;
  run.write("a.kp_position", position.dump());
  EXPECT_THAT(kp(run, {"watch", ".", "--once"}).out,
              HasSubstr("\"step\" comes every 13.0 ms, against 5.00 ms at first (+160%)"));
}

Json first_version() { return Json::parse(read(source_file("tests/watch/version-1.kp_position"))); }

TEST(Watch, TheOddRanksComeFirst) {
  const Folder folder;
  for (int rank = 0; rank < 4; ++rank) {
    Json position = first_version();
    position["rank"] = position["pid"] = rank;
    if (rank == 2) position["frames"] = {{{"kind", "region"}, {"name", "write_restart"}}};
    folder.write(formatted("node-{}.kp_position", rank), position.dump());
  }
  EXPECT_THAT(kp(folder, {"watch", ".", "--once"}).out,
              ContainsRegex("rank 2: write_restart, for 40.0 s\n *"
                            "ranks 0-1, 3: MPI_Barrier in residual, for 40.0 s"));
}

/// Each rank is stalled in a call, which names a peer unless that is negative.
std::string verdict_on_calls(const std::vector<std::pair<std::string, int>>& calls) {
  const Folder folder;
  for (std::size_t rank = 0; rank < calls.size(); ++rank) {
    Json position = first_version();
    position.update({{"rank", rank}, {"pid", rank}, {"rank_count", calls.size()}});
    position["frames"][1]["name"] = calls[rank].first;
    if (calls[rank].second >= 0) position["peer"] = calls[rank].second;
    folder.write(formatted("node-{}.kp_position", rank), position.dump());
  }
  return lines(kp(folder, {"watch", ".", "--once"}, "1000").out).back();
}

TEST(Watch, ARankThatAloneEntersACollectiveIsNamedUnlessItOnlyRanAhead) {
  const auto names_rank_1 =
      StartsWith("Only rank 1 has entered a collective, MPI_Allreduce in residual, while");
  EXPECT_THAT(verdict_on_calls({{"MPI_Waitall", -1}, {"MPI_Allreduce", -1}}), names_rank_1);
  EXPECT_THAT(verdict_on_calls({{"MPI_Recv", 2}, {"MPI_Allreduce", -1}, {"MPI_Recv", 1}}),
              names_rank_1);
  EXPECT_THAT(verdict_on_calls({{"MPI_Recv", 2}, {"MPI_Allreduce", -1}, {"MPI_Recv", 0}}),
              StartsWith("A message is missing: rank 0"));
  EXPECT_THAT(verdict_on_calls({{"MPI_Waitall", -1}, {"MPI_Allreduce", -1}, {"MPI_Allreduce", -1}}),
              StartsWith("A message is missing: rank 0"));
}

TEST(Watch, EveryRunningJobIsShownThoughALaterRunHasUsedTheFolder) {
  const Folder folder;
  int pid = 0;
  for (const std::string name : {"first", "second", "killed"}) {
    Json position = first_version();
    position.update({{"pid", ++pid}, {"id", name}, {"launch", name}, {"command", {name}}});
    position["started"] = std::time(nullptr) - 9000 + pid;
    position["written"] = std::time(nullptr) - (name == "killed" ? 8000 : 0);
    position["interval"] = 500;
    folder.write(name + ".kp_position", position.dump());
  }
  profiler(folder).play([](StandIn& kokkos) { kokkos.kernel("later"); });
  EXPECT_THAT(kp(folder, {"watch", ".", "--once"}).out,
              AllOf(HasSubstr("Run 1 of 4: first"), HasSubstr("Run 2 of 4: second"),
                    Not(HasSubstr("killed"))));
}

TEST(Watch, AMissingFolderAndAnEmptyOneAreToldApart) {
  const Folder folder;
  EXPECT_THAT(kp(folder, {"watch", "elsewhere", "--once"}).err, HasSubstr("is no folder"));
  EXPECT_THAT(kp(folder, {"watch", ".", "--once"}).out, HasSubstr("No run has left word"));
}

}  // namespace
}  // namespace kp::test
