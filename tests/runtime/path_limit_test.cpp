#include <csignal>

#include "support/testing.hpp"

namespace kp::test {
namespace {

Job limited(const std::string& tools) {
  return Job(tools).with_profile().set("KOKKOS_TOOLS_MAX_PATHS", "40");
}

void numbered_steps(StandIn& kokkos) {
  for (int step = 0; step < 100; ++step) {
    const std::string number = std::to_string(step);
    kokkos.push("step " + number);
    kokkos.kernel("fill 2D", 1);
    kokkos.kernel("solve " + number, 2);
    kokkos.allocate("u" + number, 0x100, kMiB, "Cuda");
    kokkos.copy("u" + number, "Cuda", "h", "Host", kMiB);
    kokkos.free("u" + number, 0x100, kMiB, "Cuda");
    kokkos.pop();
  }
}

double sum_over(const Json& nodes, const std::string& kind, const std::string& key) {
  double sum = 0;
  for (const Json& node : nodes) sum += node["kind"] == kind ? node[key].get<double>() : 0;
  return sum;
}

TEST(PathLimit, NumberedLabelsFoldAndTheTotalsStayRight) {
  const Outcome run = limited("kp_space_time_stack.so;kp_memory_usage.so").play(numbered_steps);
  EXPECT_TRUE(warns_once(run, {"over 40 call paths", "\"step #\"", "KOKKOS_TOOLS_MAX_PATHS"}));
  const Json profile = profile_of(run);
  EXPECT_EQ(node_at(profile, {"step 7", "solve 7"})["calls"], 1);
  EXPECT_EQ(node_at(profile, {"step #", "solve #"})["calls"], 92);
  EXPECT_EQ(node_at(profile, {"step #", "fill 2D"})["calls"], 92);
  EXPECT_EQ(node_at(profile, {"step #", R"("u#"="h" (HOST->CUDA))"})["copy"]["bytes"], 92 * kMiB);
  EXPECT_EQ(sum_over(profile["nodes"], "for", "calls"), 200);
  EXPECT_NEAR(sum_over(profile["nodes"], "for", "time"), 0.3, 1e-9);
  EXPECT_NEAR(sum_over(profile["nodes"], "region", "time"), 0.4, 1e-9);
  EXPECT_THAT(run.file("-Cuda.memspace_transfers"), HasSubstr("Cuda Host 100.0"));
}

TEST(PathLimit, LogsTracesAndOtherPeoplesToolsStillGetEachLabel) {
  const Outcome run = limited("kp_kernel_logger.so;kp_chrome_tracing.so;kp_perfetto_connector.so;" +
                              test_file("libthird_party_a.so"))
                          .play(numbered_steps);
  EXPECT_THAT(run.out, AllOf(HasSubstr("KokkosP: step 99\nKokkosP:       solve 99\n"),
                             HasSubstr("Exiting profiling region: step 99\n"),
                             HasSubstr("a: push step 99\n"), HasSubstr("a: begin solve 99\n"),
                             HasSubstr("a: copy Cuda u99 Host h"), Not(HasSubstr("#"))));
  for (const char* trace : {"-0.json", ".pftrace"}) {
    for (const char* label : {"step 99", "solve 99", "u99"})
      EXPECT_TRUE(contains(run.file(trace), label)) << trace << ' ' << label;
  }
}

TEST(PathLimit, TheFilterStillJudgesEachLabel) {
  const auto passed = [](const char* variable, const char* pattern) {
    const Job job = limited("kp_kernel_filter.so;kp_space_time_stack.so").set(variable, pattern);
    return sum_over(profile_of(job.play(numbered_steps))["nodes"], "for", "calls");
  };
  EXPECT_EQ(passed("KOKKOS_TOOLS_FILTER_INCLUDE", R"(solve \d*5)"), 10);
  EXPECT_EQ(passed("KOKKOS_TOOLS_FILTER_REGION", R"(step 9\d)"), 20);
}

TEST(PathLimit, LabelsWithoutNumbersAndEndlessDepthAreBoundedToo) {
  const Outcome run = limited("kp_space_time_stack.so").play([](StandIn& kokkos) {
    for (std::size_t i = 1; i <= 500; ++i) kokkos.kernel(std::string(i, 'k'));
    for (int i = 0; i < 5000; ++i) kokkos.push("deep");
    kokkos.kernel("innermost");
    for (int i = 0; i < 5000; ++i) kokkos.pop();
  });
  EXPECT_TRUE(warns_once(run, {"over 60 call paths", "(other)"}));
  const Json nodes = profile_of(run)["nodes"];
  EXPECT_THAT(nodes, SizeIs(Le(1100)));
  EXPECT_EQ(sum_over(nodes, "for", "calls"), 501);
  EXPECT_NEAR(sum_over(nodes, "for", "time"), 0.501, 1e-9);
}

TEST(PathLimit, NumberedSectionsFold) {
  const Outcome run = limited("kp_space_time_stack.so").play([](StandIn& kokkos) {
    for (int step = 0; step < 100; ++step) {
      const std::uint32_t section = kokkos.create_section("step " + std::to_string(step));
      kokkos.raw.start_profile_section(section);
      kokkos.raw.stop_profile_section(section);
      kokkos.raw.destroy_profile_section(section);
    }
  });
  EXPECT_TRUE(warns_once(run, {"over 40 sections"}));
  EXPECT_EQ(item_with(profile_of(run)["sections"], "name", "step #")["calls"], 60);
}

TEST(PathLimit, AMillionNumberedStepsLeaveAProfileOnSigtermInBoundedMemory) {
  if (KP_IS_SANITIZED) GTEST_SKIP() << "a sanitizer multiplies the memory";
  const RunningJob job = Job("kp_space_time_stack.so")
                             .with_profile()
                             .set("KOKKOS_TOOLS_SIGNALS", "1")
                             .set("KOKKOS_TOOLS_SIGNAL_DEADLINE", "3600")
                             .start([](StandIn& kokkos) {
                               for (int step = 0; step < 1'000'000; ++step) {
                                 kokkos.push("step " + std::to_string(step));
                                 kokkos.kernel("work", 0.001);
                                 kokkos.pop();
                               }
                               wait_to_be_killed();
                             });
  job.wait_for_output("waiting");
  kill(job.pid(), SIGTERM);
  const Outcome run = job.finish();
  EXPECT_EQ(run.status, 128 + SIGTERM);
  EXPECT_LT(run.peak_bytes, 300'000'000);
  const Json nodes = profile_of(run)["nodes"];
  EXPECT_EQ(sum_over(nodes, "for", "calls"), 1'000'000);
  const Outcome report = Job().run({program("kp"), "report", run.path()});
  EXPECT_EQ(report.status, 0) << report.err;
  EXPECT_THAT(report.out, HasSubstr("step #"));
}

}  // namespace
}  // namespace kp::test
