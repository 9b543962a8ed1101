#include <csignal>
#include <filesystem>
#include <fstream>

#include "source/support.hpp"
#include "support/source/owners.hpp"

namespace kp::test {
namespace {

std::vector<std::string> kernel_sources(const Json& report, const std::string& label) {
  std::vector<std::string> all;
  for (const Json& row : report.at("kernels")) {
    for (const std::string& source :
         row["name"] == label ? sources_of(row) : std::vector<std::string>())
      all.insert(std::upper_bound(all.begin(), all.end(), source), source);
  }
  return all;
}

Job leaking_job() { return Job().set("ASAN_OPTIONS", "detect_leaks=0"); }

Outcome run_planted(const std::string& binary = test_file("planted_lines"),
                    const Job& job = leaking_job()) {
  Outcome run = job.run(kp_run({"-o", "."}, {binary}));
  EXPECT_EQ(run.status, 0) << run.err;
  return run;
}

/// A copy of the program, after `strip` with these flags if there are any.
std::string copy_of_planted(const Folder& folder, const std::string& flags = "") {
  std::string copy = folder.path("copy");
  std::filesystem::copy_file(test_file("planted_lines"), copy);
  if (!flags.empty()) Job().run({"strip", flags, copy});
  return copy;
}

TEST(Lines, EachKindOfCallHasTheLineThatMadeIt) {
  const Outcome run = run_planted();
  const Json report = json_report(run);
  for (const char* label : {"direct", "inlined a", "inlined b", "outlined a", "outlined b"})
    EXPECT_THAT(kernel_sources(report, label), ElementsAre(marked_line(label))) << label;
  EXPECT_THAT(kernel_sources(report, "in a library"),
              ElementsAre(marked_line("library", "planted_library.cpp")));
  EXPECT_THAT(kernel_sources(report, "twice"),
              ElementsAre(marked_line("often"), marked_line("late")));
  EXPECT_THAT(kernel_sources(report, "part 2"), ElementsAre(marked_line("numbered")));
  EXPECT_THAT(sources_of(report.at("regions").at(0)), ElementsAre(marked_line("region")));
  EXPECT_THAT(sources_of(item_with(report.at("leaks"), "name", "lost")),
              ElementsAre(marked_line("leak")));
  EXPECT_EQ(report.at("source_advice"), "");
  EXPECT_TRUE(fits_the_schema(run));

  EXPECT_THAT(run.err, HasSubstr(marked_line("often")));
  EXPECT_THAT(text_report(run),
              AllOf(HasSubstr("Source: " + marked_line("leak")), HasSubstr(marked_line("copy"))));
  EXPECT_THAT(lines_with(kp(run, {"report", ".", "--format", "csv"}).out, "direct"),
              ElementsAre(HasSubstr(marked_line("direct"))));
  kp(run, {"report", ".", "--html", "page.html"});
  EXPECT_THAT(run.file("page.html"), HasSubstr(marked_line("direct")));
}

TEST(Lines, AKernelHasTheLineThatGaveItsLoopBody) {
  const Json report = json_report(run_planted());
  EXPECT_THAT(kernel_sources(report, "library loop"),
              ElementsAre(marked_line("first body"), marked_line("second body")));
  for (const char* label : {"only", "through a class"})
    EXPECT_THAT(kernel_sources(report, label), ElementsAre(marked_line(label))) << label;
  EXPECT_THAT(kernel_sources(report, "heat residual"), ElementsAre(marked_line("residual")));
  EXPECT_THAT(kernel_sources(report, "flow update"), ElementsAre(marked_line("update")));
  EXPECT_THAT(kernel_sources(report, "smooth heat"), ElementsAre(marked_line("smooth")));
}

TEST(Lines, SplitDebugInformationGivesTheRightLineOrNone) {
  const std::string program = test_file("planted_split");
  EXPECT_THAT(kernel_sources(json_report(run_planted(program)), "split"),
              ElementsAre(marked_line("split", "planted_split.cpp")));

  // Other tests may need the .dwo file, so a copy of the program asks for one that is not there.
  const Folder folder;
  const std::string copy = folder.path("copy");
  std::filesystem::copy_file(program, copy);
  std::ofstream(copy, std::ios::binary) << replace_all(read(program), ".dwo", ".not");
  EXPECT_THAT(kernel_sources(json_report(run_planted(copy)), "split"), ElementsAre("launch"));
}

TEST(Lines, ADebugLinkIsFollowedToThatBuildsFileAlone) {
  for (const char* removed : {".comment", ".note.gnu.build-id"}) {
    SCOPED_TRACE(removed);
    const Folder folder;
    const std::string copy = copy_of_planted(folder);
    const std::string debug = folder.path("lines.debug");
    Job().run({"objcopy", "--remove-section", removed, copy});
    Job().run({"objcopy", "--only-keep-debug", copy, debug});
    Job().run({"objcopy", "--strip-debug", "--add-gnu-debuglink", debug, copy});
    EXPECT_THAT(kernel_sources(json_report(run_planted(copy)), "direct"),
                ElementsAre(marked_line("direct")));

    Job().run({"objcopy", "--only-keep-debug", test_file("planted_spots"), debug});
    EXPECT_THAT(kernel_sources(json_report(run_planted(copy)), "direct"),
                ElementsAre("launch_directly"));
  }
}

TEST(Lines, AFrameOfAnotherSizeInAFiberIsNotReadBeyondItsStack) {
  const Outcome run = run_planted(test_file("planted_fibers"));
  EXPECT_THAT(run.out, HasSubstr("back"));
  EXPECT_THAT(kernel_sources(json_report(run), "varying"),
              ElementsAre(marked_line("varying", "planted_fibers.cpp")));
}

TEST(Lines, WithoutDebugInformationThereIsTheFunctionAndOneHint) {
  const Folder folder;
  const Outcome run = run_planted(copy_of_planted(folder, "--strip-debug"));
  EXPECT_THAT(kernel_sources(json_report(run), "direct"), ElementsAre("launch_directly"));
  EXPECT_THAT(lines_with(run.err, "compiling with -g1"), SizeIs(1));
}

TEST(Lines, AStrippedProgramHasOffsets) {
  const Folder folder;
  const Json report = json_report(run_planted(copy_of_planted(folder, "--strip-all")));
  EXPECT_THAT(report.at("source_advice"), HasSubstr("\"copy\" is stripped"));
  EXPECT_THAT(report.at("node_sources").dump(), ContainsRegex("copy\\+0x[0-9a-f]+"));
}

TEST(Lines, AProfileKeepsThemWhenTheProgramIsGone) {
  const Folder folder;
  const std::string copy = copy_of_planted(folder);
  const Outcome run = run_planted(copy);
  std::filesystem::remove(copy);
  EXPECT_THAT(kernel_sources(json_report(run), "direct"), ElementsAre(marked_line("direct")));
}

TEST(Lines, UnderKpRunTheProgramLeavesThemToKpWhichStoresThem) {
  const Folder folder;
  const std::string copy = copy_of_planted(folder);
  const Outcome left = profiler(Folder(), "kp_source_lines.so;kp_space_time_stack.so")
                           .set("KOKKOS_TOOLS_LINES_IN_KP", std::filesystem::canonical(copy))
                           .run({copy});
  EXPECT_THAT(left.file(".kp.json"), Not(HasSubstr("planted_lines.cpp")));

  const Outcome direct = run_planted(copy);
  EXPECT_THAT(direct.file(".kp.json"), HasSubstr("planted_lines.cpp"));
  // A script may remove the program before kp could look.
  const Outcome scripted =
      leaking_job().run(kp_run({"-o", "."}, {"sh", "-c", copy + "; rm " + copy}));
  for (const Outcome& run : {direct, scripted})
    EXPECT_THAT(kernel_sources(json_report(run), "direct"), ElementsAre(marked_line("direct")));
}

TEST(Lines, ALaterRankLeavesThemToKpWhichRefusesAnotherBuild) {
  const Folder folder;
  const std::string copy = copy_of_planted(folder);
  const Outcome run = run_planted(copy, as_rank(leaking_job(), 9, 10));
  EXPECT_THAT(run.file(".kp.json"), Not(HasSubstr("planted_lines.cpp")));
  EXPECT_THAT(kernel_sources(json_report(run), "direct"), ElementsAre(marked_line("direct")));

  std::filesystem::remove(copy);
  std::filesystem::copy_file(test_file("planted_spots"), copy);
  const Json report = json_report(run);
  EXPECT_THAT(kernel_sources(report, "direct"), Each(StartsWith("copy+0x")));
  EXPECT_THAT(report.at("source_advice"), HasSubstr("has been rebuilt"));
}

TEST(Lines, ACrashNamesThoseOfTheOpenFrames) {
  // A copy of the process looks them up, which the sanitizer takes for the handler itself.
  const Outcome run = Job()
                          .set("TSAN_OPTIONS", "report_signal_unsafe=0")
                          .run(kp_run({}, {test_file("planted_lines"), "crash"}));
  EXPECT_EQ(run.status, 128 + SIGABRT);
  EXPECT_THAT(run.err, AllOf(HasSubstr("\"fatal\" at " + marked_line("fatal")),
                             HasSubstr("\"work\" at " + marked_line("region"))));
}

TEST(Lines, CanBeSwitchedOff) {
  const Outcome run = leaking_job().run(kp_run({"--no-lines"}, {test_file("planted_lines")}));
  EXPECT_FALSE(profile_of(run).contains("code"));
}

TEST(Lines, LambdasThatShareATypeNameAreToldApart) {
  const std::string name = "step()::<lambda(int)>";
  const Json profile = profile_of(
      profiler(Folder(), "kp_source_lines.so;kp_space_time_stack.so").play([&](StandIn& kokkos) {
        for (int step = 0; step < 50; ++step) {
          kokkos.kernel(name, 1);
          kokkos.kernel(name, 3);
        }
      }));
  EXPECT_EQ(node_at(profile, {name})["time"], 0.05);
  EXPECT_EQ(node_at(profile, {name + " #2"})["time"], 0.15);
}

TEST(Lines, AFunctionIsNamedWithoutTypesOrClones) {
  EXPECT_EQ(function_named_by("_ZN2ns6Solver4stepEi.constprop.0"), "ns::Solver::step");
  EXPECT_EQ(function_named_by("_Z3sumIdET_RKSt6vectorIS0_SaIS0_EE"), "sum");
  EXPECT_EQ(function_named_by("_ZNK5ForceclEi"), "Force::operator()");
  EXPECT_EQ(function_named_by("_ZN12_GLOBAL__N_14fillEv"), "fill");
  EXPECT_EQ(function_named_by("memcpy@GLIBC_2.14"), "memcpy");
}

}  // namespace
}  // namespace kp::test
