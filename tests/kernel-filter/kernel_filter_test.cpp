#include "support/testing.hpp"

namespace kp::test {
namespace {

Job filtered() {
  return Job("kp_kernel_filter.so;kp_kernel_timer.so").set("KOKKOS_TOOLS_TIMER_BINARY", "0");
}

void four_kernels(StandIn& kokkos) {
  kokkos.kernel("sum", 4, Kind::parallel_reduce);
  kokkos.push("solve");
  kokkos.push("step");
  kokkos.kernel("prefix", 3, Kind::parallel_scan);
  kokkos.kernel("prefix 2", 2);
  kokkos.pop();
  kokkos.pop();
  kokkos.kernel("fill", 1);
}

std::vector<std::string> timed_kernels(const Outcome& run) {
  std::vector<std::string> labels;
  for (const std::string& line : lines(run.out.substr(run.out.find("Kernels: ")))) {
    if (starts_with(line, "- ")) labels.push_back(line.substr(2));
  }
  return labels;
}

Outcome with_file(const std::string& content, const Scenario& scenario = four_kernels) {
  const Folder folder;
  folder.write("filter.txt", content);
  return filtered().in(folder).set("KOKKOSP_KERNEL_FILTER", "filter.txt").play(scenario);
}

TEST(KernelFilter, PassesKernelsWhoseWholeLabelMatches) {
  const Outcome run = with_file("su.*\nprefix\n");
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(timed_kernels(run), ElementsAre("sum", "prefix"));
  EXPECT_THAT(replaced(run.out, "={60}", "RULE"),
              AllOf(StartsWith(R"(RULE
KokkosP: Filter File: filter.txt
RULE
KokkosP: Filter [su.*]
KokkosP: Filter [prefix]
KokkosP: Kernel Filtering is enabled
KokkosP: Next library to call: kp_kernel_timer.so
KokkosP: Loading child library ..
KokkosP: Simple Kernel Timer Library Initialized (sequence is 1, version: 20240906)
RULE
)"),
                    HasSubstr("- solve\n"),
                    EndsWith("RULE\nKokkosP: Kernel filtering library, finalized.\nRULE\n")));
}

TEST(KernelFilter, AFileWorksAsPeopleSaveIt) {
  const std::string clean = with_file("su.*\nprefix\n").out;
  for (const char* saved : {"su.*\r\nprefix\r\n", "\xef\xbb\xbfsu.*\nprefix",
                            "\n su.* \n\n \nprefix\t\n\n", "su.*\rprefix\r"}) {
    EXPECT_EQ(with_file(saved).out, clean) << saved;
  }
}

TEST(KernelFilter, ABadPatternIsNamedWithItsLineAndSkipped) {
  const Outcome run = with_file("sum\r\n\r\n(unclosed\r\nfill\r\n");
  EXPECT_TRUE(warns_once(run, {"filter.txt, line 3", "\"(unclosed\""}));
  EXPECT_THAT(timed_kernels(run), ElementsAre("sum", "fill"));
}

TEST(KernelFilter, AnUnreadableFileFiltersNothing) {
  const Outcome missing = filtered().set("KOKKOSP_KERNEL_FILTER", "missing.txt").play(four_kernels);
  EXPECT_TRUE(warns_once(missing, {"missing.txt", "No such file"}));
  EXPECT_THAT(timed_kernels(missing), SizeIs(4));
  const Outcome wide = with_file(std::string("\xff\xfes\0u\0m\0", 8));
  EXPECT_TRUE(warns_once(wide, {"UTF-8"}));
  EXPECT_THAT(timed_kernels(wide), SizeIs(4));
}

TEST(KernelFilter, WithNoPatternTheLaterToolsDoNotRun) {
  for (const Outcome& run : {filtered().play(four_kernels), with_file("\n")}) {
    EXPECT_TRUE(warns_once(run, {"do not run"}));
    EXPECT_THAT(run.out, AllOf(HasSubstr("disabled"), Not(HasSubstr("Timer"))));
  }
}

TEST(KernelFilter, SettingsIncludeExcludeAndLimitToARegion) {
  const auto passed = [](const Job& job) { return timed_kernels(job.play(four_kernels)); };
  EXPECT_THAT(passed(filtered().set("KOKKOS_TOOLS_FILTER_EXCLUDE", "pre.*")),
              ElementsAre("sum", "fill"));
  EXPECT_THAT(passed(filtered().set("KOKKOS_TOOLS_FILTER_REGION", "solve")),
              ElementsAre("prefix", "prefix 2"));
  EXPECT_THAT(
      passed(filtered().with_arguments({"--filter-include=(?!sum).*", R"(--filter-exclude=.*\d)"})),
      ElementsAre("prefix", "fill"));
  EXPECT_THAT(passed(filtered().set("KOKKOS_TOOLS_FILTER_INCLUDE", R"(fi(l)\1)")),
              ElementsAre("fill"));
}

TEST(KernelFilter, ToolsBeforeItSeeEverythingAndThoseAfterItNoTraceOfTheRest) {
  const Outcome run = Job("kp_kernel_timer.so;kp_kernel_filter.so;kp_space_time_stack.so")
                          .set("KOKKOS_TOOLS_FILTER_INCLUDE", "inner")
                          .play([](StandIn& kokkos) {
                            const std::uint64_t outer = kokkos.begin("outer");
                            kokkos.kernel("inner");
                            kokkos.end(outer);
                          });
  EXPECT_THAT(timed_kernels(run), ElementsAre("inner", "outer"));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 inner [for]"));
}

TEST(KernelFilter, AHugeLabelNeitherOverflowsTheStackNorHangs) {
  const std::string label(100000, 'a');
  const auto launch = [&](StandIn& kokkos) {
    for (int i = 0; i < 1000; ++i) kokkos.kernel(label);
  };
  const Outcome linear = with_file("(a|aa)+\n", launch);
  EXPECT_TRUE(is_clean(linear));
  EXPECT_THAT(timed_kernels(linear), ElementsAre(label));

  const Outcome deep = with_file(R"((a)(a|b)*\1c)", launch);
  EXPECT_TRUE(is_clean(deep));
  EXPECT_THAT(timed_kernels(deep), IsEmpty());

  const Outcome exponential = with_file(R"((a*)*\1c)", launch);
  EXPECT_TRUE(warns_once(exponential, {"too costly", R"("(a*)*\1c")"}));
  EXPECT_THAT(timed_kernels(exponential), IsEmpty());
}

}  // namespace
}  // namespace kp::test
