// Ranks of two launches are never joined, and those of one are never parted.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>

#include "inputs/runs.hpp"
#include "kp/support.hpp"

namespace kp::test {
namespace {

/// Ranks whose launcher gave every launch one name.
struct Ranks {
  std::vector<int> ranks;
  int size;
  double started;
  double duration = 10;
  std::string host = "a";
};

enum class Start : std::uint8_t { bare, kp_on_each_rank, kp_outside, unnamed };

/// The ranks of each program, as `0 1 | 0 1 2`; `||` stands between runs.
std::string sorted(Start start, const std::vector<Ranks>& all) {
  std::vector<ResultFile> files;
  for (const Ranks& some : all) {
    for (const int rank : some.ranks) {
      ResultFile& file = files.emplace_back();
      const std::string run = start == Start::bare         ? "job"
                              : start == Start::kp_outside ? "outside"
                                                           : run_name_for_rank("job", rank);
      if (start != Start::unnamed) file.identity = {run, "job", "app"};
      file.path = formatted("{}.kp.json", files.size());
      file.host = some.host;
      file.pid = static_cast<int>(files.size());
      file.started = some.started + rank * 1e-3;
      file.duration = some.duration;
      file.rank_count = some.size;
      file.ranks = {rank};
    }
  }
  std::vector<std::string> runs;
  for (const RunFiles& run : sort_into_runs(files)) {
    std::vector<std::string> programs;
    for (const ProgramFiles& program : run.programs) {
      std::vector<std::string> ranks;
      ranks.reserve(program.files.size());
      for (const ResultFile& file : program.files) ranks.push_back(std::to_string(file.ranks[0]));
      std::sort(ranks.begin(), ranks.end());
      programs.push_back(joined(ranks, " "));
    }
    runs.push_back(joined(programs, " | "));
  }
  return joined(runs, " || ");
}

void expect_programs(const std::vector<Ranks>& all, const std::string& programs,
                     bool also_without_names = true) {
  for (const Start start :
       {Start::bare, Start::kp_on_each_rank, Start::kp_outside, Start::unnamed}) {
    if (start == Start::unnamed && !also_without_names) continue;
    EXPECT_EQ(replace_all(sorted(start, all), "||", "|"), programs) << static_cast<int>(start);
  }
}

TEST(Launches, OfOneNameAndTwoSizesAreTwoRuns) {
  const std::vector<Ranks> all{{{0, 1}, 2, 0}, {{0, 1, 2, 3}, 4, 11}};
  EXPECT_EQ(sorted(Start::bare, all), "0 1 || 0 1 2 3");
  EXPECT_EQ(sorted(Start::kp_on_each_rank, all), "0 1 || 0 1 2 3");
  EXPECT_EQ(sorted(Start::kp_outside, all), "0 1 | 0 1 2 3");
}

TEST(Launches, ARankThatLeftNothingIsNotTakenFromAnother) {
  expect_programs({{{0, 1}, 3, 0}, {{0, 1, 2}, 3, 11}}, "0 1 | 0 1 2");
  expect_programs({{{0, 1, 2}, 3, 0}, {{0, 1}, 3, 11}}, "0 1 2 | 0 1", false);
  expect_programs({{{0, 1}, 3, 0}, {{0}, 3, 11}, {{0, 1, 2}, 3, 22}}, "0 1 | 0 | 0 1 2", false);
  // It is over before the others have started Kokkos.
  expect_programs({{{1, 2}, 3, 0}, {{0}, 3, 15, 0.1}, {{1, 2}, 3, 15.5}}, "1 2 | 0 1 2");
}

TEST(Launches, WithNoRankInCommonArePartedByTheSilenceBetween) {
  expect_programs({{{0, 1}, 4, 0}, {{2, 3}, 4, 100}}, "0 1 | 2 3");
  expect_programs({{{0}, 4, 0}, {{2, 3}, 4, 100, 10, "b"}}, "0 | 2 3");
}

TEST(Launches, StayWholeThoughRanksComeLateOrClocksAreWrong) {
  expect_programs({{{0}, 3, 0, 9000}, {{1}, 3, 8000}}, "0 1");
  expect_programs({{{0}, 3, 0, 1}, {{1}, 3, 5, 1}}, "0 1");
  expect_programs({{{0, 1}, 4, 0}, {{2, 3}, 4, 3600, 10, "b"}}, "0 1 2 3");
  // A script of two starts, in which rank 1 lags by a whole one.
  expect_programs({{{0}, 2, 0}, {{0, 1}, 2, 11}, {{1}, 2, 22}}, "0 1 | 0 1", false);
  // Rank 1 did not learn the size from MPI.
  expect_programs({{{0, 2}, 3, 0}, {{1}, 1, 0}}, "0 1 2", false);
}

TEST(Launches, CraysStepsOfOneJobAreTwoRuns) {
  const Folder folder;
  for (const std::string step : {"0", "1"}) {
    for (const char* rank : {"0", "1"}) {
      profiler(folder)
          .set("PMI_JOBID", "77")
          .set("PALS_APID", "77." + step)
          .set("PMI_RANK", rank)
          .set("PMI_SIZE", "2")
          .play([](StandIn& kokkos) { kokkos.kernel("k"); });
    }
  }
  EXPECT_THAT(text_report(folder), AllOf(HasSubstr("on 2 ranks"), HasSubstr("latest of 2 runs")));
}

TEST(Launches, RankZeroTakesTheSizeFromMpiWhereTheLauncherGivesNone) {
  for (const int size : {2, 3}) {
    const Folder folder;
    // As mpi-profiler would have it.
    const std::string script = formatted(
        R"("$@" && sed -i -E 's/("rank_count": *)1/\1{}/' ./*.kp.json && touch done)", size);
    Outcome run;
    for (const char* rank : {"1", "0"}) {
      run = Job()
                .in(folder)
                .set("PALS_RANKID", rank)
                .set("PALS_APID", "a")
                .run(kp_run({"-o", "."},
                            {"sh", "-c", script, "sh", test_file("kokkos_scenarios"), "tour"}));
    }
    const auto waited = std::filesystem::file_time_type::clock::now() -
                        std::filesystem::last_write_time(folder.path("done"));
    EXPECT_EQ(waited > std::chrono::seconds(5), size == 3);
    EXPECT_THAT(run.err, HasSubstr("on 2 ranks"));
    EXPECT_EQ(contains(run.err, "No profile for ranks 2 of 3"), size == 3) << run.err;
  }
}

}  // namespace
}  // namespace kp::test
