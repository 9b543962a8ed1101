// The rules for threads and cores, on profiles with samples made to measure.
#include "source/support.hpp"

namespace kp::test {
namespace {

struct SampledRank {
  std::vector<double> work;  ///< By thread, of a kernel that takes a second.
  std::vector<int> cpus;
  double idle = 0;
  std::string host = "node";
  double without_core = 0;
};

Folder sampled_run(const std::vector<SampledRank>& ranks, int size_of_job = 0,
                   double period = 0.0025) {
  Folder folder;
  int number = 0;
  for (const SampledRank& rank : ranks) {
    const int size = std::max(size_of_job, static_cast<int>(ranks.size()));
    Json profile = profile_of(as_rank(profiler(Folder()), number, size).play([](StandIn& kokkos) {
      for (int step = 0; step < 10; ++step) kokkos.kernel("rows", 100, Kind::parallel_for, kOpenMp);
    }));
    profile["ranks"][0].update({{"threads", rank.work.size()},
                                {"cpus", rank.cpus},
                                {"cores", rank.cpus},
                                {"time_without_core", rank.without_core},
                                {"host", rank.host}});
    profile["code"] = Json::parse(formatted(
        R"({{"binaries": [], "addresses": [], "stacks": [[]], "sites": [], "sample_period": {},
            "samples": [{{"node": 1, "stack": 0, "time": {}, "activity": "spinning", "launcher": true}}],
            "threads": [{{"node": 1, "work": {}}}]}})",
        period, rank.idle, Json(rank.work).dump()));
    folder.write(formatted("node-{}.kp.json", ++number), as_version_1(profile.dump()));
  }
  return folder;
}

/// The stake of each finding, by its id.
std::map<std::string, double> thread_stakes(const std::vector<SampledRank>& ranks,
                                            int size_of_job = 0, double period = 0.0025) {
  const Json report = json_report(sampled_run(ranks, size_of_job, period));
  std::map<std::string, double> stakes;
  for (const Json& found : report.at("findings")) stakes[found.at("id")] = found.at("seconds");
  return stakes;
}

auto has_only(const char* id, double seconds) {
  return ElementsAre(::testing::Pair(id, ::testing::DoubleNear(seconds, 1e-6)));
}

TEST(ThreadFindings, EvenWorkOnACoreEachGetsNone) {
  EXPECT_THAT(thread_stakes({{{1, 0.97}, {0, 1}, 0.03}}), IsEmpty());
  EXPECT_THAT(thread_stakes({{{1}, {0, 1}}, {{1}, {0, 1}}}), IsEmpty());
  EXPECT_THAT(thread_stakes({{{1}, {0}, 0, "a"}, {{1}, {0}, 0, "b"}}), IsEmpty());
}

TEST(ThreadFindings, UnevenWorkStakesWhatSpreadingItWouldSave) {
  EXPECT_THAT(thread_stakes({{{1, 0.2, 0.2, 0.2}, {0, 1, 2, 3}, 2.4}}),
              has_only("uneven-threads", 0.6));
}

TEST(ThreadFindings, ADifferenceOfAFewSamplesIsNone) {
  EXPECT_THAT(thread_stakes({{{1, 0.4}, {0, 1}}}, 0, 0.1), IsEmpty());
}

TEST(ThreadFindings, IdleThreadsCountOnlyIfAllHadCores) {
  EXPECT_THAT(thread_stakes({{{0.5, 0.5}, {0, 1}, 1}}), has_only("uneven-threads", 0.5));
  EXPECT_THAT(thread_stakes({{{0.5, 0.5}, {0, 1}, 0.5}}), IsEmpty());
}

TEST(ThreadFindings, RanksThatShareProcessorsAreCrowded) {
  EXPECT_THAT(thread_stakes({{{0.5, 0.5}, {0, 1}, 0, "a", 0.5}, {{0.5, 0.5}, {0, 1}, 0, "a", 0.5}}),
              has_only("crowded-cores", 0.5));
}

TEST(ThreadFindings, CoresAreUnusedOnlyIfEveryRankIsKnown) {
  EXPECT_THAT(thread_stakes({{{1}, {0, 1, 2, 3}}}), has_only("unused-cores", 0.75));
  EXPECT_THAT(thread_stakes({{{1}, {0, 1, 2, 3}}}, 4), IsEmpty());
}

TEST(ThreadFindings, OnABusyNodeNoCoreIsUnused) {
  EXPECT_THAT(thread_stakes({{{0.7}, {0, 1, 2, 3}, 0, "a", 0.3}}), IsEmpty());
}

TEST(ThreadFindings, SharesNeedEnoughSamplesAndHaveAMargin) {
  const std::string title = "The threads' shares";
  EXPECT_THAT(text_report(sampled_run({{{0.0025, 0.0125}, {0, 1}}})), Not(HasSubstr(title)));
  EXPECT_THAT(text_report(sampled_run({{{0.5, 0.5}, {0, 1}}})),
              ContainsRegex(title + ".*~50.0% +~50.0% +5.0% "));
}

TEST(HostTimeFinding, NamesTheHottestFunctionByItsShareOfTheProgramsOwnSamples) {
  Json profile = profile_of(profiler(Folder()).play([](StandIn& kokkos) {
    for (int step = 0; step < 2; ++step) kokkos.kernel("k");
    host_work(kokkos, "output", 1000);
  }));
  profile["code"] = Json::parse(R"({
    "binaries": [{"path": "app", "identity": ""}], "stacks": [[0], [1], [2]], "sites": [], "threads": [],
    "addresses": [{"binary": 0, "offset": 1, "function": "end", "owner": "tools"},
                  {"binary": 0, "offset": 2, "function": "write_mesh", "owner": "user"},
                  {"binary": 0, "offset": 3, "function": "sort", "owner": "user"}],
    "sample_period": 0.0025,
    "samples": [{"node": 2, "stack": 0, "time": 0.6, "activity": "running", "launcher": true},
                {"node": 2, "stack": 1, "time": 0.15, "activity": "running", "launcher": true},
                {"node": 2, "stack": 2, "time": 0.05, "activity": "running", "launcher": true}]})");
  const Folder folder;
  folder.write("a.kp.json", profile.dump());
  EXPECT_THAT(finding(json_report(folder), "outside-kokkos").at("evidence"),
              HasSubstr("~75.0% of that is in write_mesh"));
}

}  // namespace
}  // namespace kp::test
