#include "kp/support.hpp"
#include "source/support.hpp"
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

Words scenario(const std::string& name) { return {test_file("own_callbacks"), name}; }

/// The same behind another tool, where Kokkos's table cannot be found.
Words hidden(const std::string& name) {
  const std::string script = R"(export KOKKOS_TOOLS_LIBS="$0;$KOKKOS_TOOLS_LIBS"; )"
                             R"(KOKKOS_PROFILE_LIBRARY=$KOKKOS_TOOLS_LIBS exec "$@")";
  return {"sh", "-c", script, test_file("libforwarding_tool.so"), test_file("own_callbacks"), name};
}

Job job() { return wide_job().set("ASAN_OPTIONS", "detect_leaks=0"); }
Outcome checked(const Words& command) { return job().run(kp_check({}, command)); }

/// Also expects the program's callbacks to get just what they get with no tool, and no warning.
Outcome profiled(const std::string& name) {
  Outcome run = job().run(kp_run({"-o", "."}, scenario(name)));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, job().run(scenario(name)).out);
  EXPECT_THAT(run.warnings(), IsEmpty());
  return run;
}

/// Without Kokkos's scratch.
Json views_in(const Outcome& run, const char* list, const std::string& space = "Host") {
  Json counts = Json::object();
  const Json figures = item_with(profile_of(run).at("spaces"), "name", space);
  for (const Json& views : figures.at(list)) {
    const std::string label = views.at("label");
    if (!starts_with(label, "Kokkos::"))
      counts[label] = counts.value(label, 0) + views.at("count").get<int>();
  }
  return counts;
}

std::uint64_t peak_mebibytes(const Outcome& run, const std::string& space = "Host") {
  return item_with(profile_of(run).at("spaces"), "name", space)["peak"]["bytes"]
             .get<std::uint64_t>() /
         kMiB;
}

Json steps_in(const Outcome& run) { return node_at(profile_of(run), {"step"})["calls"]; }

TEST(OwnCallbacks, TheViewThatComesBeforeTheNextEventIsInTheReport) {
  const Outcome run = profiled("nan");
  EXPECT_THAT(run.out, HasSubstr("allocate Host second 2097152"));
  EXPECT_EQ(views_in(run, "allocations"), Json({{"first", 1}, {"second", 1}}));
  EXPECT_THAT(views_in(run, "unfreed"), IsEmpty());
  EXPECT_EQ(peak_mebibytes(run), 3);
  EXPECT_EQ(json_report(run)["memory"]["allocations_seen"], true);
  EXPECT_THAT(text_report(run), HasSubstr("callbacks of its own for allocations"));
}

TEST(OwnCallbacks, TheCheckerNamesTheNaNInIt) {
  for (const char* name : {"nan", "allocate-paused"}) {
    const Outcome run = checked(scenario(name));
    EXPECT_TRUE(finds_one(run, {R"(Kernel "divide")", "NaN", R"(View "first")"})) << name;
    EXPECT_EQ(run.out, job().run(scenario(name)).out);
  }
}

TEST(OwnCallbacks, AViewThatIsFreedUnseenIsNoLeakAndIsNotRead) {
  for (const char* name : {"free-replaced", "free-paused"}) {
    const Outcome run = profiled(name);
    EXPECT_EQ(views_in(run, "allocations"), Json({{"huge", 1}, {"temporary", 3}})) << name;
    EXPECT_THAT(views_in(run, "unfreed"), IsEmpty());
    EXPECT_EQ(peak_mebibytes(run), 40);
    EXPECT_EQ(json_report(run)["memory"]["frees_seen"], true);
    EXPECT_TRUE(finds_nothing(checked(scenario(name))));
  }
}

TEST(OwnCallbacks, APauseStillHidesKernelsAndTheReportSaysSo) {
  const Outcome run = profiled("free-paused");
  EXPECT_EQ(node_at(profile_of(run), {"hidden"}), nullptr);
  EXPECT_THAT(text_report(run), HasSubstr("paused the tools"));
  EXPECT_THAT(text_report(profiled("plain")),
              AllOf(Not(HasSubstr("paused")), Not(HasSubstr("callbacks of its own"))));
}

TEST(OwnCallbacks, WithTheTableInSightNoAllocationMeansNoView) {
  EXPECT_THAT(text_report(profiled("no-views")),
              AllOf(HasSubstr("Peak memory: none for Views"), Not(HasSubstr("callbacks of"))));
}

TEST(OwnCallbacks, WhatOutlivesAPauseIsFound) {
  const Outcome run = profiled("allocate-paused");
  EXPECT_EQ(views_in(run, "allocations"), Json({{"first", 1}, {"block", 1}}));
  EXPECT_THAT(views_in(run, "unfreed"), IsEmpty());
  EXPECT_EQ(json_report(profiled("leak-paused"))["leaks"].at(0)["name"], "kept");
}

TEST(OwnCallbacks, SoIsAViewOnADeviceAndItsEnd) {
  const Outcome run = profiled("device");
  EXPECT_EQ(views_in(run, "allocations", "SYCLPretend"), Json({{"on the device", 1}}));
  EXPECT_EQ(peak_mebibytes(run, "SYCLPretend"), 3);
  EXPECT_THAT(views_in(run, "unfreed", "SYCLPretend"), IsEmpty());
}

TEST(OwnCallbacks, AProgramMayPauseAtEveryStep) {
  const Outcome run = profiled("pause-often");
  EXPECT_EQ(steps_in(run), 300);
  EXPECT_THAT(views_in(run, "unfreed"), IsEmpty());
  EXPECT_TRUE(finds_nothing(checked(scenario("pause-often"))));
}

TEST(OwnCallbacks, AChangeAfterManyEventsIsNoticedToo) {
  const Outcome run = profiled("late");
  EXPECT_EQ(views_in(run, "allocations"), Json({{"huge", 1}, {"first", 1}}));
  EXPECT_EQ(peak_mebibytes(run), 41);
  EXPECT_EQ(peak_mebibytes(profiled("late-and-brief")), 40);
  EXPECT_THAT(views_in(run, "unfreed"), IsEmpty());
}

TEST(OwnCallbacks, EntriesMayBeSavedCalledPutBackAndCleared) {
  for (const std::string name : {"chain", "unless-there", "null"}) {
    const Outcome run = profiled(name);
    EXPECT_EQ(views_in(run, "allocations"), Json({{"temporary", 9}})) << name;
    EXPECT_EQ(steps_in(run), name == "chain" ? 10 : 9) << name;
    EXPECT_THAT(views_in(run, "unfreed"), IsEmpty());
  }
}

TEST(OwnCallbacks, EachSideKeepsItsOwnIds) {
  EXPECT_EQ(steps_in(profiled("only-end")), 3);
  const Outcome run = profiled("every-kind");
  EXPECT_THAT(run.out, AllOf(HasSubstr("start 77"), HasSubstr("end 1002"), EndsWith("finalize\n")));
  const Json profile = profile_of(run);
  EXPECT_EQ(node_at(profile, {"region", "step"})["calls"], 3);
  EXPECT_EQ(profile["sections"].at(0)["calls"], 1);
  EXPECT_EQ(profile["run"]["ending"], "finalize");
}

TEST(OwnCallbacks, OurOwnFencesDoNotReachThem) {
  const Outcome run =
      job().set("KOKKOS_TOOLS_GLOBALFENCES", "1").run(kp_run({"-o", "."}, scenario("every-kind")));
  EXPECT_THAT(run.out, HasSubstr("push region"));
  EXPECT_EQ(run.out, job().run(scenario("every-kind")).out);
}

TEST(OwnCallbacks, ThreadsShareThem) {
  EXPECT_EQ(views_in(profiled("threads"), "allocations"), Json({{"block", 2000}}));
}

TEST(OwnCallbacks, WithNoEventToComeBackAtTheFiguresAreUnknown) {
  const Outcome run = job().run(kp_run({"-o", "."}, scenario("replace-all")));
  EXPECT_EQ(run.out, job().run(scenario("replace-all")).out);
  EXPECT_THAT(text_report(run), AllOf(HasSubstr("The time in kernels is unknown"),
                                      HasSubstr("unknown for Views"), Not(HasSubstr("no Views"))));
  EXPECT_TRUE(fits_the_schema(run));
  EXPECT_EQ(kp(run, {"diff", profiled("plain").path(""), ".", "--fail-on", "kernels"}).status, 2);
  EXPECT_TRUE(refuses(checked(scenario("replace-all")), {"kernels were not seen"}));
}

TEST(OwnCallbacks, AGapThatNothingShowsCrashesNoCheck) {
  EXPECT_TRUE(refuses(checked(scenario("free-between")), {R"(View "huge" was freed unseen)"}));
}

TEST(OwnCallbacks, WithoutTheTableOnlyMissedEventsCostTheVerdict) {
  EXPECT_TRUE(finds_nothing(checked(hidden("plain"))));
  EXPECT_TRUE(refuses(checked(hidden("nan")), {R"(View "first" was made unseen)"}));
  EXPECT_TRUE(refuses(checked(hidden("free-paused")), {R"(View "huge" was freed unseen)"}));

  const Outcome run = job().run(kp_run({"-o", "."}, hidden("nan")));
  const auto says_so = AllOf(HasSubstr("unknown for Views"), HasSubstr("for the whole process"),
                             HasSubstr("callbacks of its own"), Not(HasSubstr("no Views")));
  EXPECT_THAT(text_report(run), says_so);
  kp(run, {"report", ".", "--html", "page.html"});
  EXPECT_THAT(run.file("page.html"), says_so);
  EXPECT_EQ(json_report(run)["memory"]["allocations_seen"], false);

  for (const char* name : {"free-replaced", "only-frees"}) {
    const Json report = json_report(job().run(kp_run({"-o", "."}, hidden(name))));
    EXPECT_THAT(report["leaks"], IsEmpty()) << name;
    EXPECT_THAT(report["notes"].dump(), HasSubstr("Frees were not seen")) << name;
  }
  EXPECT_THAT(
      item_with(json_report(job().run(kp_run({"-o", "."}, hidden("free-paused"))))["remarks"], "id",
                "leak")["cure"],
      AllOf(HasSubstr("pause_tools"), HasSubstr("callback")));
}

}  // namespace
}  // namespace kp::test
