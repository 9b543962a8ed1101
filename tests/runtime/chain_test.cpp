#include <filesystem>

#include "runtime/head/library.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

std::string tool_a() { return test_file("libthird_party_a.so"); }
std::string tool_b() { return test_file("libthird_party_b.so"); }
std::string wrapper() { return test_file("libwrapping_tool.so"); }

void one_kernel(StandIn& kokkos) { kokkos.kernel("k"); }

TEST(Chain, AllFourCoreToolsProfileARealProgram) {
  const Outcome run =
      Job("kp_space_time_stack.so;kp_memory_usage.so;kp_sampler.so;kp_kernel_logger.so")
          .set("KOKKOS_TOOLS_SAMPLER_SKIP", "2")
          .run_kokkos("tour");
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(tree_shape(run.out), Contains("    3 sum [reduce]"));
  EXPECT_THAT(run.file("-Host.memspace_transfers"), HasSubstr("Host Host 4.0 \n"));
  EXPECT_THAT(run.out, HasSubstr("(sequence is 3,"));
  EXPECT_THAT(lines_with(run.out, "Executing parallel-reduce"), SizeIs(1));
}

TEST(Chain, ThirdPartyToolsInTheMiddleAndAtTheEndGetTheirOwnIds) {
  const Outcome run = Job("kp_space_time_stack.so;" + tool_a() + ";kp_memory_usage.so;" + tool_b())
                          .with_arguments({"--theirs"})
                          .play([](StandIn& kokkos) {
                            kokkos.push("r");
                            const std::uint64_t outer = kokkos.begin("outer");
                            kokkos.kernel("inner");
                            kokkos.end(outer);
                            kokkos.pop();
                            kokkos.allocate("v", 0x100, 8, "Cuda");
                            kokkos.copy("v", "Cuda", "h", "Host", 8);
                            kokkos.raw.start_profile_section(kokkos.create_section("s"));
                            kokkos.raw.stop_profile_section(1);
                            kokkos.raw.profile_event("m");
                          });
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(
      lines_with(run.out, "a: "),
      ElementsAre("a: init 1 20240906", "a: last argument --theirs", "a: push r", "a: begin outer",
                  "a: begin inner", "a: end 1001", "a: end 1000", "a: pop", "a: allocate Cuda v 8",
                  "a: copy Cuda v Host h 8", "a: start 1000", "a: mark m", "a: finalize"));
  EXPECT_THAT(lines_with(run.out, "b: end"), ElementsAre("b: end 2001", "b: end 2000"));
  EXPECT_THAT(run.out, HasSubstr("b: init 3 "));
  EXPECT_THAT(tree_shape(run.out), Contains("    1 inner [for]"));
}

TEST(Chain, AToolThatCallsItsOwnExportsGetsEachEventOnce) {
  const Outcome run = Job("kp_chain.so;" + tool_a() + ';' + tool_b()).play([](StandIn& kokkos) {
    kokkos.kernel("sum", 1, Kind::parallel_reduce);
  });
  EXPECT_THAT(lines(run.out), ElementsAre("a: init 1 20240906", "b: init 2 20240906",
                                          "a: begin sum", "b: begin sum", "a: end 1000",
                                          "b: end 2000", "a: finalize", "b: finalize"));
}

TEST(Chain, AThrowingToolCostsTheOthersNothing) {
  const Outcome run =
      Job("kp_chain.so;" + tool_a() + ";kp_space_time_stack.so").play([](StandIn& kokkos) {
        kokkos.kernel("throw");
        kokkos.kernel("throw");
      });
  EXPECT_TRUE(warns_once(run, {"libthird_party_a.so", "thrown on purpose"}));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("2 throw [for]"));
}

TEST(Chain, AsAnotherToolsChildWeServeTheRestOfTheList) {
  const Outcome run =
      Job(wrapper() + ';' + library("kp_kernel_logger.so;kp_space_time_stack.so")).play(one_kernel);
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, HasSubstr("(sequence is 1,"));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 k [for]"));
}

TEST(Chain, NothingIsDeliveredTwiceBehindAToolThatOpensItsSuccessor) {
  const std::string start = "kp_chain.so;" + wrapper() + ';';
  const Outcome ours = Job(start + library("kp_kernel_logger.so;") + tool_a()).play(one_kernel);
  EXPECT_THAT(lines_with(ours.out, "Executing"), SizeIs(1));
  EXPECT_THAT(lines_with(ours.out, "a: "),
              ElementsAre("a: init 3 20240906", "a: begin k", "a: end 1000", "a: finalize"));

  const Outcome theirs = Job(start + tool_a() + ";kp_kernel_logger.so").play(one_kernel);
  EXPECT_THAT(lines_with(theirs.out, "a: begin"), SizeIs(1));
  EXPECT_THAT(lines_with(theirs.out, "Executing"), SizeIs(1));
}

TEST(Chain, BlanksAndEmptyEntriesDoNotMatter) {
  const Outcome run =
      Job("kp_chain.so;; kp_kernel_logger.so ;\tlibkp_space_time_stack.so;\r").play(one_kernel);
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, AllOf(HasSubstr("(sequence is 1,"), HasSubstr("1 k [for]")));
}

TEST(Chain, AListGivenByFlagWorksLikeTheVariable) {
  const std::string flag =
      kokkos_is_at_least(3, 7) ? "--kokkos-tools-libs=" : "--kokkos-tools-library=";
  const Outcome run =
      Job().run_kokkos("tour", {flag + library("kp_memory_usage.so; kp_space_time_stack.so")});
  EXPECT_THAT(tree_shape(run.out), Contains("    3 sum [reduce]"));
  EXPECT_THAT(run.files(".memspace_usage"), SizeIs(1));
}

TEST(Chain, AStaleVariableIsIgnored) {
  const Outcome run = Job("kp_space_time_stack.so")
                          .set("KOKKOS_TOOLS_LIBS", "kp_chain.so;kp_kernel_logger.so")
                          .play(one_kernel);
  EXPECT_THAT(run.out, AllOf(HasSubstr("1 k [for]"), Not(HasSubstr("Logger"))));
}

TEST(Chain, EntriesThatCannotRunAreNamedAndTheOthersRun) {
  for (const auto& [entry, cause] : std::map<std::string, std::string>{
           {"kp_missing.so", "No such file"}, {"libm.so.6", "no kokkosp_"}}) {
    const Outcome run = Job("kp_chain.so;" + entry + ";kp_space_time_stack.so").play(one_kernel);
    EXPECT_TRUE(warns_once(run, {entry, cause}));
    EXPECT_THAT(tree_shape(run.out), ElementsAre("1 k [for]"));
  }
}

TEST(Chain, AToolListedTwiceRunsOnce) {
  const Outcome run = Job("kp_space_time_stack.so;libkp_space_time_stack.so").play(one_kernel);
  EXPECT_TRUE(warns_once(run, {"space-time-stack", "twice"}));
  EXPECT_THAT(lines_with(run.out, "BEGIN KOKKOS"), SizeIs(1));
}

TEST(Chain, OneLibraryCopiedAloneWorks) {
  const Folder elsewhere;
  std::filesystem::copy_file(library("kp_space_time_stack.so"), elsewhere.path("tool.so"));
  const Outcome run = Job(elsewhere.path("tool.so")).run_kokkos("tour");
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(tree_shape(run.out), Contains("    3 sum [reduce]"));
}

TEST(Chain, ALibraryFromAnotherBuildIsDrivenThroughItsCallbacks) {
  std::string bytes = read(library("kp_kernel_logger.so"));
  bytes.at(bytes.find(kSourceDigest)) = '?';
  const Folder elsewhere;
  const Outcome run = Job("kp_memory_usage.so;" + elsewhere.write("other.so", bytes) + ';' +
                          library("kp_space_time_stack.so"))
                          .with_profile()
                          .play(one_kernel);
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(lines_with(run.out, "Executing"), SizeIs(1));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 k [for]"));
  EXPECT_EQ(profile_of(run)["run"]["chain"], Json({"space-time-stack"}));  // A head of its own.
}

TEST(Chain, ScriptsFindLibrariesInTheBuildTree) {
  const Outcome run =
      Job(test_file("../common/kokkos-sampler/libkp_kokkos_sampler.so;kp_kernel_logger.so;") +
          test_file("../profiling/space-time-stack/libkp_space_time_stack.so"))
          .play(one_kernel);
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, AllOf(HasSubstr("Logger"), HasSubstr("BEGIN KOKKOS")));
}

TEST(Chain, LibrariesExportNothingButTheirEntryPoints) {
  for (const std::string name : {"kp_space_time_stack.so", "libkokkostools.so"}) {
    const Outcome symbols = Job().run({"nm", "-D", "--defined-only", library(name)});
    EXPECT_THAT(lines(symbols.out),
                AllOf(SizeIs(Ge(32)), Each(ContainsRegex(" (kokkosp_.*|kp_.*_v1)$"))));
  }
}

TEST(Chain, HelpDescribesEachToolAndWritesNoReport) {
  const Outcome run = Job("kp_space_time_stack.so;kp_sampler.so;" + tool_a())
                          .with_profile()
                          .run_kokkos("tour", {"--kokkos-tools-help"});
  EXPECT_THAT(run.out, AllOf(HasSubstr("KOKKOS_TOOLS_SAMPLER_SKIP, --sampler-skip"),
                             HasSubstr("space-time-stack: "), HasSubstr("KOKKOS_TOOLS_OUTPUT_DIR"),
                             HasSubstr("a: help"), Not(HasSubstr("BEGIN KOKKOS"))));
  EXPECT_THAT(run.files(), IsEmpty());
}

TEST(Chain, TheTemplateToolWorks) {
  const Outcome run = Job(test_file("../examples/template-tool/libkp_launch_counter.so"))
                          .set("KOKKOS_TOOLS_LAUNCH_COUNTER_MINIMUM", "2")
                          .run_kokkos("tour");
  EXPECT_THAT(lines(run.out),
              ElementsAre("KokkosP: 3 launches of Scale", "KokkosP: 3 launches of sum"));
}

}  // namespace
}  // namespace kp::test
