#include "support/testing.hpp"

namespace kp::test {
namespace {

void one_of_each(StandIn& kokkos) {
  kokkos.allocate("v", 0x100, kMiB);
  kokkos.kernel("k");
}

TEST(SingleLibrary, RunsTheSelectedChainAndThenTheRestOfTheList) {
  const Outcome run = Job("libkokkostools.so;kp_kernel_logger.so")
                          .set("KOKKOS_TOOLS_SELECT", "Space_Time_Stack; kp_memory_usage.so")
                          .play(one_of_each);
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 k [for]"));
  EXPECT_THAT(run.file("-Host.memspace_usage"), HasSubstr(" 1.0 1.0 "));
  EXPECT_THAT(lines_with(run.out, "Executing"), SizeIs(1));
}

TEST(SingleLibrary, WithNoNameOrAnUnknownOneItListsTheTools) {
  const Outcome none = Job("libkokkostools.so").play(one_of_each);
  EXPECT_TRUE(warns_once(none, {"KOKKOS_TOOLS_SELECT", "sampler", "space-time-stack"}));
  EXPECT_EQ(none.out, "");
  const Outcome unknown = Job("libkokkostools.so")
                              .set("KOKKOS_TOOLS_SELECT", "nonsense;space-time-stack")
                              .play(one_of_each);
  EXPECT_TRUE(warns_once(unknown, {"\"nonsense\"", "memory-usage"}));
  EXPECT_THAT(tree_shape(unknown.out), ElementsAre("1 k [for]"));
}

TEST(StaticLibrary, SharesNoSymbolWithAProgramsOwnHeaderLibraries) {
  const Outcome run = Job().run({test_file("own_libraries")});
  ASSERT_TRUE(is_clean(run));
  EXPECT_EQ(Json::parse(run.file(".json"))["kernel-data"][0]["kernel-name"], "  1.50 [1,2]");

  const std::string symbols = Job().run({"nm", "--extern-only", library("libkokkostools.a")}).out;
  for (const std::string name : {"fmt", "nlohmann", "protozero", "boost"}) {
    EXPECT_TRUE(contains(symbols, "kp_" + name)) << name;
    EXPECT_THAT(lines_with(symbols, formatted("N{}{}", name.size(), name)), IsEmpty());
    EXPECT_THAT(lines_with(symbols, formatted("NK{}{}", name.size(), name)), IsEmpty());
  }
}

class LinkedIn : public ::testing::TestWithParam<const char*> {
 protected:
  static Outcome run(const std::string& tools, const std::string& options = "") {
    return Job().run({test_file(GetParam()), tools, options});
  }
};

TEST_P(LinkedIn, TakesAListAndOptions) {
  const Outcome outcome = run("space-time-stack;memory-usage", "0 --profile");
  ASSERT_TRUE(is_clean(outcome));
  EXPECT_THAT(tree_shape(outcome.out), ElementsAre("1 linked [for]"));
  EXPECT_THAT(outcome.out, AllOf(StartsWith("queried\n"), Not(HasSubstr("Logger"))));
  EXPECT_THAT(outcome.file("-Host.memspace_usage"), HasSubstr(" 1.0 1.0 "));
  EXPECT_THAT(outcome.files(".kp.json"), SizeIs(1));
}

TEST_P(LinkedIn, AnEmptyNameGivesNoCallbacksAndAnUnknownOneThrows) {
  EXPECT_EQ(run("").out, "no callbacks\n");
  EXPECT_EQ(run("nonsense").out, "Profiler not supported: nonsense (unknown tool)\n");
}

INSTANTIATE_TEST_SUITE_P(, LinkedIn, ::testing::Values("linked_shared", "linked_static"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace kp::test
