// kp run --tag.
#include "kp/support.hpp"
#include "sections/data_frames.hpp"

namespace kp::test {
namespace {

Folder tagged(const std::string& list) {
  return profiler(Folder()).set("KOKKOS_TOOLS_TAGS", list).play([](StandIn& kokkos) {
    kokkos.kernel("sweep", 1);
  });
}

TEST(TaggedRuns, KeepAnyTextInTheProfileAndTheReport) {
  const Folder folder;
  const std::string odd = "[a,b]; 50%2C \"=\"";
  const Outcome run =
      Job()
          .in(folder)
          .set("KOKKOS_TOOLS_TAGS", "commit=old, site=north")
          .run(kp_run({"-o", ".", "--tag", "commit = abc123", "--tag", "flags=" + odd},
                      {test_file("kokkos_scenarios"), "tour"}));
  EXPECT_THAT(run.err, HasSubstr("Tags: commit=abc123, flags="));
  const Json expected{{"commit", "abc123"}, {"flags", odd}, {"site", "north"}};
  EXPECT_EQ(Json::parse(folder.file(".kp.json"))["run"]["tags"], expected);
  EXPECT_EQ(json_report(folder)["tags"], expected);
  EXPECT_THAT(text_report(folder), HasSubstr("flags=" + odd + ", site=north"));
}

TEST(TaggedRuns, GiveEveryTableAColumnForEachTag) {
  const Folder first = tagged("commit==1+2,ranks=few");
  const Folder second = tagged("commit=def,build type=Debug");
  for (const std::string& table : tidy_table_names()) {
    EXPECT_THAT(lines(kp(first, {"report", ".", second.path(), "--table", table}).out).at(0),
                EndsWith(",\"build type\",commit,ranks_"));
  }
  const std::vector<Json> rows =
      csv_rows(kp(first, {"report", ".", second.path(), "--table", "ranks"}).out);
  EXPECT_EQ(item_with(rows, "commit", "'=1+2")["ranks_"], "few");
  EXPECT_EQ(item_with(rows, "commit", "'=1+2")["build type"], "");
  EXPECT_EQ(item_with(rows, "commit", "def")["ranks"], 1);
  EXPECT_EQ(csv_rows(kp(second, {"report", ".", "--format", "csv"}).out).at(0)["commit"], "def");
}

TEST(TaggedRuns, ADiffNamesBothSidesTags) {
  const Folder after = tagged("commit=def");
  EXPECT_THAT(kp(tagged("commit=abc"), {"diff", ".", after.path()}).out,
              HasSubstr("their tags: commit=abc before, commit=def after."));
  const Folder untagged = profiler(Folder()).play([](StandIn& kokkos) { kokkos.kernel("k"); });
  EXPECT_THAT(kp(untagged, {"diff", ".", after.path()}).out,
              HasSubstr("their tags: none before, commit=def after."));
}

TEST(TaggedRuns, ABadTagIsRefusedBeforeTheProgramStarts) {
  const Folder folder;
  for (const auto& [tags, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--tag", "abc123"}, "it takes NAME=VALUE"},
           {{"--tag", "=abc123"}, "it takes NAME=VALUE"},
           {{"--tag", "a=1", "--tag", "a=2"}, "--tag gives \"a\" two values"}}) {
    const Outcome run = Job().in(folder).run(kp_run(tags, {"echo", "started"}));
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_EQ(run.out, "");
  }
}

}  // namespace
}  // namespace kp::test
