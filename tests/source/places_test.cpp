// That time belongs to a place in the source, and to the functions that led there.
#include "kp/outputs.hpp"
#include "source/support.hpp"

namespace kp::test {
namespace {

Outcome run_places(std::vector<std::string> words = {}) {
  words.insert(words.begin(), test_file("planted_places"));
  Outcome run = Job().run(kp_run({"-o", "."}, words));
  EXPECT_EQ(run.status, 0) << run.err;
  return run;
}

TEST(Places, OneLabelAtTwoPlacesHasARowForEachHoweverRareOneIs) {
  const Outcome run = run_places();
  const Json report = json_report(run);
  std::map<std::string, Json> rows;
  for (const Json& row : report["kernels"]) {
    if (row["name"] == "update") rows[joined(sources_of(row), ",")] = row;
  }
  const std::string once = marked_line("once", "planted_places.cpp");
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_EQ(rows[once]["calls"], 1);
  EXPECT_GE(rows[once]["time"], 0.1);
  EXPECT_EQ(rows[marked_line("often", "planted_places.cpp")]["calls"], 20009);
  EXPECT_NEAR(
      rows.begin()->second["time"].get<double>() + rows.rbegin()->second["time"].get<double>(),
      node_at(profile_of(run), {"update"})["time"], 1e-9);
  EXPECT_EQ(item_with(csv_of(run, {"--table", "places"}), "source", once)["calls"], 1);
  EXPECT_TRUE(fits_the_schema(run));
}

TEST(Places, WithoutRegionsTheWorkIsGroupedByTheFunctionsThatCalledIt) {
  const Outcome run = run_places();
  EXPECT_THAT(run.err, AllOf(HasSubstr("Top functions"), HasSubstr("update_once <- main")));
  std::map<std::string, double> calls;
  for (const Json& row : csv_of(run, {"--by", "function"}))
    calls[formatted("{}: {}", row["callers"].get<std::string>(), row["name"].get<std::string>())] =
        row["calls"];
  EXPECT_EQ(calls, (std::map<std::string, double>{{"main/update_often: update", 19999},
                                                  {"main/update_once: update", 1},
                                                  {"main/predict/smooth: smooth", 30},
                                                  {"main/correct/smooth: smooth", 10},
                                                  {"main/correct/update_often: update", 10}}));
  const auto by_function = [&](const char* format) {
    return kp(run, {"report", ".", "--by", "function", "--format", format}).out;
  };
  EXPECT_THAT(by_function("text"), HasSubstr("predict > smooth"));
  EXPECT_THAT(by_function("markdown"), HasSubstr("| &nbsp;&nbsp;`predict > smooth`"));
  EXPECT_THAT(by_function("folded"), HasSubstr("main;predict;smooth;smooth "));
  EXPECT_GE(item_with(Json::parse(by_function("json"))["functions"], "name", "predict")["time"],
            0.03);
}

TEST(Places, AnAllocationInALoopHasNoLineOfTheSetUpThatSharesItsLabel) {
  const Json report = json_report(as_if_quiet(run_places({"allocate"})));
  Json found = report["findings"];  // Or a remark, if allocating is quick here.
  found.insert(found.end(), report["remarks"].begin(), report["remarks"].end());
  EXPECT_THAT(sources_of(item_with(found, "id", "allocation-in-loop").at("places").at(0)),
              ElementsAre(marked_line("scratch", "planted_places.cpp")));
}

TEST(Places, APluginThatTakesTheAddressesOfAClosedOneHasItsOwnLines) {
  const Json report = json_report(
      run_places({test_file("libplanted_plugin_100.so"), test_file("libplanted_plugin_200.so")}));
  EXPECT_THAT(sources_of(report["regions"].at(0)),
              ElementsAre("planted_plugin.cpp:100", "planted_plugin.cpp:200"));
}

constexpr const char* kLambda = "step()::<lambda(int)>";

template <int Number>
[[gnu::noinline]] void launch_lambda(StandIn& kokkos, double milliseconds) {
  kokkos.kernel(kLambda, milliseconds);
  asm volatile("" : : "r"(Number));  // So that each has code of its own, and makes no tail call.
}

template <int... Numbers>
void launch_lambdas(StandIn& kokkos, std::integer_sequence<int, Numbers...> /*numbers*/) {
  (launch_lambda<Numbers>(kokkos, Numbers == 1 ? 10 : 0.05), ...);
}

Job with_lines(const Folder& folder) {
  return profiler(folder, "kp_source_lines.so;kp_space_time_stack.so");
}

TEST(Places, AnyNumberOfLambdasInAFunctionAreToldApart) {
  const Json report = json_report(with_lines(Folder()).play([](StandIn& kokkos) {
    for (int step = 0; step < 100; ++step)
      launch_lambdas(kokkos, std::make_integer_sequence<int, 70>());
  }));
  ASSERT_THAT(report["kernels"], SizeIs(70));
  for (const Json& row : report["kernels"]) EXPECT_EQ(row["calls"], 100);
  EXPECT_THAT(report["findings"], IsEmpty());
}

TEST(Places, ThatTakeTurnsUnderOneLabelAreNoDrift) {
  const Json report = json_report(with_lines(Folder()).play([](StandIn& kokkos) {
    for (int step = 0; step < 200; ++step) kokkos.kernel("sweep", 2);
    for (int step = 0; step < 200; ++step) kokkos.kernel("sweep", 6);
  }));
  EXPECT_THAT(report["findings"], IsEmpty());
}

TEST(Places, ALambdaIsTheSameOnEveryRankWhicheverCameBeforeIt) {
  for (const int rank_with_two : {0, 1}) {
    const Folder folder;
    for (int rank = 0; rank < 2; ++rank) {
      as_rank(with_lines(folder), rank, 2).play([&](StandIn& kokkos) {
        if (rank == rank_with_two) launch_lambda<0>(kokkos, 1);
        for (int step = 0; step < 10; ++step) launch_lambda<1>(kokkos, 50);
      });
    }
    const Json kernels = json_report(folder)["kernels"];
    ASSERT_THAT(kernels, SizeIs(2));
    EXPECT_NEAR(kernels[0]["time"], 0.5, 1e-9);
    EXPECT_NEAR(kernels[1]["time"], 0.0005, 1e-9);
  }
}

}  // namespace
}  // namespace kp::test
