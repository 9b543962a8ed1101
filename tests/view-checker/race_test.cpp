// `kp check --races`.
#include <map>

#include "view-checker/support.hpp"

namespace kp::test {
namespace {

Outcome check_races(const std::string& build, Words scenario, const char* threads = "2",
                    Words options = {}) {
  scenario.insert(scenario.begin(), test_file(build));
  options.emplace_back("--races");
  return wide_job()
      .set("OMP_NUM_THREADS", threads)
      .set("OMP_PROC_BIND", "false")
      .run(kp_check(options, scenario));
}

std::string at_race(const std::string& comment) {
  return formatted("at planted_races.cpp:{}", line_with("planted_races.cpp", "// " + comment));
}

::testing::AssertionResult passes_whole(const Outcome& run) {
  return contains(run.err, "(100%).") ? finds_nothing(run)
                                      : ::testing::AssertionFailure() << run.err;
}

class Races : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!exists(test_file(GetParam()))) GTEST_SKIP() << "this build has no such program";
  }

  static void expect_race(const char* scenario, const Words& parts, const char* threads = "2") {
    EXPECT_TRUE(finds_one(check_races(GetParam(), {scenario}, threads), parts)) << scenario;
    EXPECT_TRUE(passes_whole(check_races(GetParam(), {scenario, "cured"}, threads))) << scenario;
  }
};

INSTANTIATE_TEST_SUITE_P(Builds, Races,
                         ::testing::Values("planted_races", "planted_races_unoptimised",
                                           "planted_races_llvm"),
                         [](const auto& it) { return std::string(it.param); });

TEST_P(Races, AMissingAtomicIsNamedWithItsViewIndexAndLine) {
  expect_race("histogram", {R"(Kernel "count" has a race: two threads update index)",
                            R"(of View "bins" without atomics)", at_race("updates a bin")});
  expect_race("nodes", {R"(index 32 of View "fy")"});
  expect_race("dynamic", {R"(Kernel "tally")", R"(index 0 of View "count")"});
  expect_race("append", {"two threads write different values", R"(View "list")"});
  expect_race("claim", {R"(index 0 of View "owner")"});
  for (const char* threads : {"2", "4"}) expect_race("visit", {R"(View "is seen")"}, threads);
  expect_race("reset", {"without atomics, while another uses them"});
  expect_race("late", {"(launch 4 of all kernels)"});
}

TEST_P(Races, AReadOfWhatAnotherThreadWritesIsNamed) {
  expect_race("stencil", {R"(one thread reads index 32 of View "heat" while another writes it)",
                          "Thread 1 writes it " + at_race("writes its own"), "thread 0 reads it"});
  expect_race("stencil-of-bytes", {R"(byte 32 of View "heat")"});
  expect_race("shift", {R"(View "rows")", at_race("copies a row")});
}

TEST_P(Races, AMissingBarrierIsNamed) {
  for (const char* threads : {"2", "5"}) {
    expect_race("scratch-read",
                {"a team's scratch memory", at_race("fills the scratch"), at_race("uses it"),
                 "team_barrier()"},
                threads);
    expect_race("scratch-reuse", {R"(Kernel "tiles")", "team_barrier()"}, threads);
    expect_race("scratch-sum", {"one thread reads a team's scratch memory"}, threads);
    expect_race("team-view", {R"(index 0 of View "total")"}, threads);
  }
}

#ifdef __x86_64__
TEST_P(Races, OnlyTheLanesThatAVectorUsesCount) {
  const Words second{R"(index 1 of View "all")"};
  expect_race("unused-lane", second);
  if (!__builtin_cpu_supports("avx2")) return;
  expect_race("mask", second);
  expect_race("gather", second);
  if (__builtin_cpu_supports("avx512f")) expect_race("scatter", second);
}
#endif

TEST_P(Races, SoundSharingPassesWithItsOwnResult) {
  const std::map<std::string, std::string> results{{"same-value", "sum 8\n"},
                                                   {"locks", "sum 192\n"},
                                                   {"atomic-stores", ""},
                                                   {"libraries", "sum 12852.2\n"}};
  for (const auto& [scenario, result] : results) {
    const Outcome run = check_races(GetParam(), {scenario});
    EXPECT_TRUE(passes_whole(run)) << scenario;
    EXPECT_EQ(run.out, result);
  }
}

TEST_P(Races, KokkossContainersPass) {
  const Outcome run = check_races(GetParam(), {"containers"});
  if (contains(run.err, "no process loaded the tools")) GTEST_SKIP() << "needs Kokkos's OpenMP";
  EXPECT_TRUE(passes_whole(run));
}

TEST_P(Races, NothingHappensTwice) {
  const Outcome run = check_races(GetParam(), {"side-effects"});
  EXPECT_TRUE(finds_nothing(run));
  EXPECT_EQ(run.out, "printed\nprinted\nshared 2, children -1, bytes 16\n");
  EXPECT_THAT(run.err, AllOf(HasSubstr("Kernels checked for races: 1 of 3 (33%)."),
                             HasSubstr("memory that other processes share: 1."),
                             HasSubstr("a system call that cannot be repeated: 1.")));
}

TEST_P(Races, AKernelThatWaitsForAnOutsiderIsCountedAndDoesNotHang) {
  EXPECT_TRUE(refuses(check_races(GetParam(), {"waits"}),
                      {"no verdict", "waited for something outside them: 1."}));
}

TEST_P(Races, OnOneThreadThereIsNoVerdict) {
  const Outcome run = check_races(GetParam(), {"histogram"}, "1");
  EXPECT_TRUE(refuses(run, {"they ran on one thread: 1.", "OMP_NUM_THREADS=2"}));
  EXPECT_THAT(run.err, Not(HasSubstr("no fault")));
}

TEST_P(Races, ARangeOfLaunchesIsSearchedOneByOne) {
  EXPECT_TRUE(passes_whole(check_races(GetParam(), {"late"}, "2", {"--to", "3"})));
  EXPECT_TRUE(finds_one(check_races(GetParam(), {"late"}, "2", {"--from", "4", "--no-guards"}),
                        {R"(View "sum")"}));
}

TEST(RacesNotSought, WithoutOpenMpThereIsNoVerdict) {
  const Outcome run =
      wide_job().set("OMP_NUM_THREADS", "1").run(kp_check({"--races"}, planted({"nan", "cured"})));
  EXPECT_TRUE(refuses(run, {"no verdict, since it could not look for races"}));
  EXPECT_THAT(run.err, Not(HasSubstr("no fault")));
}

}  // namespace
}  // namespace kp::test
