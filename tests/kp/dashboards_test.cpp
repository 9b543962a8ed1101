// kp report --format benchmark and --format ctest.
#include "kp/support.hpp"

namespace kp::test {
namespace {

Folder sweeping(double sweep_ms, const std::string& tags = "commit=abc,date=today") {
  return profiler(Folder()).set("KOKKOS_TOOLS_TAGS", tags).play([=](StandIn& kokkos) {
    pass(100);
    kokkos.push("solve");
    for (int step = 0; step < 100; ++step) {
      kokkos.kernel("sweep", sweep_ms);
      kokkos.kernel("dot <\"&\\>", 1);
      kokkos.kernel("dot <\"&\\>", 1, Kind::parallel_reduce);
    }
    kokkos.pop();
  });
}

std::string benchmarks_of(const std::vector<Folder>& runs) {
  std::vector<std::string> words{"report", "--format", "benchmark"};
  for (const Folder& run : runs) words.push_back(run.path());
  return kp(runs[0], words).out;
}

TEST(BenchmarkFormat, HasTheRunItsAccountAndItsLongestLabels) {
  const Json file = Json::parse(benchmarks_of({sweeping(4)}));
  EXPECT_EQ(file["context"]["commit"], "abc");
  EXPECT_EQ(file["context"]["date_"], "today");
  EXPECT_THAT(file["context"]["date"].get<std::string>(),
              MatchesRegex("[-0-9]{10}T[:0-9]{8}.00:00"));
  std::vector<std::string> rows;
  for (const Json& it : file["benchmarks"]) {
    rows.push_back(formatted("{} {:.0f} {}", it["name"].get<std::string>(),
                             it["real_time"].get<double>(), it["time_unit"].get<std::string>()));
  }
  EXPECT_THAT(rows, ElementsAre("run 700000 us", "account/kernels 600000 us",
                                "account/other 100000 us", "region/solve 600000 us",
                                "kernel/sweep 400000 us", "kernel/dot <\"&\\> 200000 us"));
  EXPECT_EQ(file["benchmarks"][0]["kernels"], 300);
  EXPECT_FALSE(file["benchmarks"][0].contains("mpi_wait"));
  EXPECT_EQ(file["benchmarks"][5]["calls"], 200);
}

TEST(BenchmarkFormat, GivesAGpusKernelTheGpusTime) {
  const Folder gpu = PretendGpu::job(Folder()).play([](StandIn& it) { fenced_stages(it); });
  const Json stage =
      item_with(Json::parse(benchmarks_of({gpu}))["benchmarks"], "name", "kernel/stage");
  EXPECT_NEAR(stage["real_time"], 1'470'000, 1);
  EXPECT_NEAR(stage["cpu_time"], 30'000, 1);
}

TEST(BenchmarkFormat, TakesEqualCommandsForRepetitionsAndNamesOthersApart) {
  const Json repeated = Json::parse(benchmarks_of({sweeping(4), sweeping(5, "commit=abc")}));
  EXPECT_EQ(repeated["benchmarks"][1]["name"], "run");
  EXPECT_EQ(repeated["benchmarks"][1]["repetition_index"], 1);
  EXPECT_EQ(repeated["benchmarks"][1]["repetitions"], 2);
  EXPECT_FALSE(repeated["context"].contains("date_"));
  const Json mixed = Json::parse(benchmarks_of({sweeping(4), profile_named("mpi")}));
  std::vector<std::string> names;
  for (const Json& it : mixed["benchmarks"]) names.push_back(it["name"]);
  EXPECT_THAT(names, AllOf(Contains(EndsWith("/ranks:1/threads:1/run")),
                           Contains(EndsWith("/ranks:3/threads:1/run"))));
}

TEST(BenchmarkFormat, LetsGooglesCompareFindAPlantedSlowdown) {
  const std::string compare = "/usr/share/benchmark/compare.py";
  const char* python = std::getenv("KP_PYTHON_WITH_SCIPY");
  if (python == nullptr) GTEST_SKIP() << "needs libbenchmark-tools, and KP_PYTHON_WITH_SCIPY";
  const Folder folder;
  const Outcome run =
      Job().run({python, compare, "--no-color", "benchmarks",
                 folder.write("old.json", benchmarks_of({sweeping(4), sweeping(4), sweeping(4)})),
                 folder.write("new.json", benchmarks_of({sweeping(6), sweeping(6), sweeping(6)}))});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(
      run.out,
      AllOf(ContainsRegex("\nkernel/sweep +\\+0.5000"), ContainsRegex("\nrun +\\+0.2857"),
            ContainsRegex("\naccount/other +[-+]0.0000"), HasSubstr("Repetitions: 3 vs 3")));
}

TEST(CtestFormat, HasTagsFiguresAndLimitedRegionsAsXml) {
  const Outcome run =
      kp(sweeping(4), {"report", ".", "--format", "ctest", "--limit", "kernels@solve=300"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("<DartMeasurement type=\"text/string\" name=\"commit\">abc<"),
                    HasSubstr("\"numeric/double\" name=\"time (seconds)\">0.7"),
                    HasSubstr("name=\"kernels@solve\">300<"),
                    HasSubstr("name=\"kernel/dot &lt;&quot;&amp;&#92;&gt; (seconds)\">0.2"),
                    Not(HasSubstr("mpi_wait"))));
}

TEST(Dashboards, GetNothingOfARunThatDidNotFinish) {
  const Folder died = profiler(Folder()).play([](StandIn& kokkos) {
    kokkos.kernel("sweep");
    std::exit(3);
  });
  for (const char* format : {"benchmark", "ctest"}) {
    const Outcome run = kp(died, {"report", ".", "--format", format});
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr("the run did not finish"));
  }
}

}  // namespace
}  // namespace kp::test
