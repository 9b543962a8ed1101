// The summary inside a job of many ranks.
#include "kp/support.hpp"

namespace kp::test {
namespace {

/// A command that leaves a profile for each rank, as if on 300 nodes.
Outcome summary_of_300_ranks(const std::vector<std::string>& options) {
  const Folder models;
  Json profile = profile_of(
      as_rank(profiler(Folder()), 0, 300).play([](StandIn& kokkos) { kokkos.kernel("k", 10); }));
  profile["run"]["id"] = "RUN";
  for (int rank = 0; rank < 300; ++rank) {
    profile["run"]["pid"] = 1000 + rank;
    profile["ranks"][0].update({{"rank", rank}, {"host", formatted("node{}", rank)}});
    models.write(formatted("node{}-1.kp.json", rank), profile.dump());
  }
  const char* script = R"(cd "$0" && for file in *; do
    sed "s/\"RUN\"/\"$KOKKOS_TOOLS_RUN_ID\"/" "$file" > "$KOKKOS_TOOLS_OUTPUT_DIR/$file"; done)";
  return Job().set("COLUMNS", "1000").run(kp_run(options, {"sh", "-c", script, models.path()}));
}

TEST(LargeJob, TheSummaryStopsInTimeAndSaysWhatItLeftOut) {
  const Outcome run = summary_of_300_ranks({"--summary-time", "0"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("on 16 of 300 ranks"), HasSubstr("stopped after 16 of 300 ranks"),
                    HasSubstr("kp report kp-results"), Not(HasSubstr("No profile for")),
                    Not(HasSubstr("kp: "))));
  EXPECT_THAT(kp(run, {"report", "kp-results"}).out,
              AllOf(HasSubstr("on 300 ranks"), Not(HasSubstr("stopped after"))));
}

TEST(LargeJob, WithTimeEnoughItHasAllRanks) {
  EXPECT_THAT(summary_of_300_ranks({"--summary-time", "600s"}).err,
              AllOf(HasSubstr("on 300 ranks"), Not(HasSubstr("stopped after"))));
}

TEST(LargeJob, ABadLimitIsRefusedBeforeTheProgramStarts) {
  for (const char* limit : {"nan", "soon", "-1"}) {
    const Outcome run = Job().run(kp_run({formatted("--summary-time={}", limit)}, {"echo", "ran"}));
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr("it takes seconds"));
  }
}

}  // namespace
}  // namespace kp::test
