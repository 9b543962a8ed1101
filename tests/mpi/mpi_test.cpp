#include <csignal>

#include "support/testing.hpp"

namespace kp::test {
namespace {

Job every_node() {
  return Job("kp_space_time_stack.so").with_profile().set("KOKKOS_TOOLS_STACK_THRESHOLD", "0");
}

Outcome known_answers(const Job& job, int ranks, const std::string& order = "usual") {
  return job.run(under_mpi(ranks, {test_file("known_answers"), order}));
}

std::set<int> ranks_with_a_profile(const Outcome& run) {
  std::set<int> ranks;
  for (const std::string& file : run.files(".kp.json")) {
    ranks.insert(Json::parse(read(file))["ranks"][0]["rank"].get<int>());
  }
  return ranks;
}

TEST(Mpi, TheMergedProfileHasExactlyThePlantedFacts) {
  const Outcome run = known_answers(every_node(), 4);
  ASSERT_TRUE(is_clean(run));
  const Json profile = profile_of(run);
  EXPECT_THAT(profile["ranks"], SizeIs(4));

  const Json host = item_with(profile["spaces"], "name", "Host");
  std::vector<Json> leaks;
  for (const Json& group : host["unfreed"]) {
    if (!group.contains("scratch")) leaks.push_back(group);
  }
  EXPECT_THAT(
      leaks,
      ElementsAre(Json({{"label", "leak"}, {"node", 1}, {"count", 4}, {"bytes", 48 * kMiB}})));
  EXPECT_EQ(host["ranks"]["highest"], 2);

  const Json copy = node_at(profile, {"work", R"("destination"="source" (HOST->HOST))"});
  EXPECT_EQ(copy["calls"], 4 * 40);
  EXPECT_EQ(copy["copy"]["bytes"], 4 * 320 * kMiB);

  const Json uneven = node_at(profile, {"work", "uneven"})["ranks"];
  EXPECT_EQ(uneven["slowest"], 2);
  EXPECT_GE(uneven["max"], 0.6);
  EXPECT_LT(uneven["min"], uneven["mean"]);

  const Json lonely = node_at(profile, {"work", "lonely"});
  EXPECT_EQ(lonely["calls"], 7);
  EXPECT_EQ(lonely["ranks"]["count"], 1);
  EXPECT_EQ(lonely["ranks"]["min"], 0);
  EXPECT_EQ(lonely["ranks"]["slowest"], 1);
}

TEST(Mpi, OneRankPrintsOneReport) {
  const Outcome run = known_answers(every_node(), 3, "mpi-starts-late");
  EXPECT_THAT(lines_with(run.out, "BEGIN KOKKOS"), SizeIs(1));
  EXPECT_THAT(run.out, AllOf(HasSubstr("=================== \n"), HasSubstr("MAX MEMORY: 2\n"),
                             ContainsRegex("  Max: [0-9]+, Min: [0-9]+, Ave: [0-9]+ kB")));
  EXPECT_THAT(lines_with(run.out, "lonely")[0], HasSubstr("200.0% ------ 7 lonely"));
  EXPECT_THAT(lines_with(run.out, "40 \"destination\"="), SizeIs(2));
  // The kernel has no children, so both trees must give it the same time and imbalance.
  const std::vector<std::string> uneven = lines_with(run.out, "1 uneven [for]");
  ASSERT_THAT(uneven, SizeIs(2));
  EXPECT_THAT(uneven[0], EndsWith(uneven[1]));
}

TEST(Mpi, AProgramThatNeverStartsMpiGetsAPlainReport) {
  const Outcome run = every_node().run({test_file("known_answers"), "no-mpi"});
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, AllOf(HasSubstr("1 uneven"), Not(HasSubstr("MPI RANK"))));
}

TEST(Mpi, AfterMpiFinalizeEachRankReportsAlone) {
  const Outcome run = known_answers(every_node(), 2, "mpi-ends-early");
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(ranks_with_a_profile(run), ElementsAre(0, 1));
}

TEST(Mpi, WithoutTheCollectiveOnlySomeRanksNeedKokkos) {
  const Outcome run =
      known_answers(every_node().set("KOKKOS_TOOLS_MPI_COLLECTIVE", "off"), 4, "odd-ranks-only");
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(ranks_with_a_profile(run), ElementsAre(1, 3));
}

TEST(Mpi, UnlessAllRanksComeInTimeEachReportsAlone) {
  const Job job = every_node().set("KOKKOS_TOOLS_MPI_WAIT", "0.3");
  const Outcome some = known_answers(job, 4, "odd-ranks-only");
  EXPECT_EQ(some.status, 0);
  EXPECT_THAT(some.warnings(), ElementsAre(HasSubstr("alone"), HasSubstr("alone")));
  EXPECT_THAT(ranks_with_a_profile(some), ElementsAre(1, 3));
  EXPECT_THAT(some.files(), SizeIs(2));

  const Outcome in_turn = known_answers(job, 2, "in-turn");
  EXPECT_EQ(in_turn.status, 0);
  EXPECT_THAT(ranks_with_a_profile(in_turn), ElementsAre(0, 1));
  EXPECT_THAT(lines_with(in_turn.out, "BEGIN KOKKOS"), SizeIs(2));
}

TEST(Mpi, TheMergeMeetsNoneOfTheProgramsMessages) {
  const Outcome run = known_answers(every_node(), 2, "amid-messages");
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, HasSubstr("received 42"));
  EXPECT_THAT(profile_of(run)["ranks"], SizeIs(2));
}

TEST(Mpi, MutedRanksStillCountInTheCollective) {
  const Outcome run = known_answers(every_node().set("KOKKOS_TOOLS_RANKS", "3"), 4);
  EXPECT_THAT(lines_with(run.out, "BEGIN KOKKOS"), SizeIs(1));
  EXPECT_EQ(node_at(profile_of(run), {"work", "lonely"})["calls"], 7);
}

TEST(Mpi, TheHighWaterMarkOfAllRanksIsPrintedOnce) {
  const Outcome run = known_answers(Job("kp_hwm_mpi.so"), 4);
  EXPECT_THAT(lines_with(run.out, "Initialized"), SizeIs(1));
  const std::vector<std::string> words = split(joined(lines_with(run.out, " kB"), " "), " ,");
  ASSERT_THAT(words, SizeIs(15));
  EXPECT_EQ(words[6], words[9]);
  EXPECT_GT(std::stol(words[9]), std::stol(words[13]));
  EXPECT_GT(std::stol(words[13]), std::stol(words[11]));

  const Outcome alone = Job("kp_hwm_mpi.so").run({test_file("known_answers"), "no-mpi"});
  EXPECT_TRUE(warns_once(alone, {"MPI is not running"}));
  EXPECT_THAT(alone.out, HasSubstr("High water mark memory consumption"));
}

TEST(Mpi, AJobThatIsSentSigtermLeavesAProfilePerRank) {
  const RunningJob job = every_node()
                             .set("KOKKOS_TOOLS_SIGNALS", "1")
                             .start(under_mpi(4, {test_file("known_answers"), "wait"}));
  job.wait_for_output("waiting");
  kill(job.pid(), SIGTERM);
  const Outcome run = job.finish();
  EXPECT_THAT(ranks_with_a_profile(run), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(Job().run({program("kp"), "report", run.path()}).out,
              AllOf(HasSubstr("on 4 ranks"), HasSubstr("Partial")));
}

class Tpetra : public ::testing::TestWithParam<int> {};

TEST_P(Tpetra, CallCountsAgreeWithTheSolversIterations) {
  if (!exists(test_file("tpetra_solve"))) GTEST_SKIP() << "Tpetra and Belos were not found";
  const int ranks = GetParam();
  // Debian's Trilinos brings Kokkos 3.4, whichever the other tests use.
  const Outcome run = every_node()
                          .set("KOKKOS_PROFILE_LIBRARY", library("kp_space_time_stack.so"))
                          .run(under_mpi(ranks, {test_file("tpetra_solve")}));
  ASSERT_EQ(run.status, 0) << run.err;
  const int iterations = std::stoi(split(lines_with(run.out, "iterations ").at(0), " ").at(1));
  ASSERT_GT(iterations, 50);
  const Json products = node_at(
      profile_of(run), {"Belos: PseudoBlockCGSolMgr total solve time", "Belos: Operation Op*x"});
  EXPECT_EQ(products["calls"], iterations * ranks);
  EXPECT_THAT(tree_shape(run.out),
              Contains(formatted("  {} Belos: Operation Op*x [region]", iterations)));
}

INSTANTIATE_TEST_SUITE_P(, Tpetra, ::testing::Values(1, 4));

}  // namespace
}  // namespace kp::test
