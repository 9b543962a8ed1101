#include <unistd.h>

#include <iostream>

#include "kp/support.hpp"

namespace kp::test {
namespace {

class Gpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!exists("/dev/nvidiactl") || !exists(test_file("gpu_scenarios")))
      GTEST_SKIP() << "needs a GPU and a Kokkos with CUDA";
  }

  static Job unfenced() {
    return Job("kp_cuda_activity.so;kp_space_time_stack.so;kp_chrome_tracing.so").with_profile();
  }

  static Outcome run(const Job& job, std::vector<std::string> words) {
    words.insert(words.begin(), test_file("gpu_scenarios"));
    return job.run(words);
  }

  static void expect_within_5_percent(const char* what, double ours, const Outcome& outcome) {
    const double reference = std::stod(lines(outcome.err).back());
    std::cout << what << ": " << ours << " against " << reference << '\n';
    EXPECT_NEAR(ours, reference, 0.05 * reference);
  }
};

TEST_F(Gpu, EveryLaunchIsAttributed) {
  const Outcome outcome = run(unfenced(), {"steps", "100000"});
  EXPECT_THAT(outcome.warnings(), IsEmpty());
  const Json profile = profile_of(outcome);
  EXPECT_EQ(node_at(profile, {"axpy"})["on_device"]["operations"], 20 * 2520);
  EXPECT_EQ(node_at(profile, {"axpy"})["calls"], 20 * 2520);
  EXPECT_EQ(profile["devices"][0]["unattributed"], 0);
  EXPECT_EQ(profile["devices"][0]["dropped"], 0);
}

TEST_F(Gpu, DeviceTimesAndFencedTimesAgreeWithCudaEvents) {
  const Outcome outcome = run(unfenced(), {"long"});
  expect_within_5_percent("device seconds",
                          node_at(profile_of(outcome), {"long"})["on_device"]["time"], outcome);
  const Outcome fenced = run(Job("kp_space_time_stack.so").with_profile(), {"long"});
  EXPECT_EQ(profile_of(fenced)["run"]["timing"], "fenced");
  expect_within_5_percent("fenced seconds", node_at(profile_of(fenced), {"long"})["time"], fenced);
}

TEST_F(Gpu, TwoStreamsShowAsOverlapping) {
  const Outcome outcome = run(unfenced(), {"streams"});
  std::map<std::string, Json> kernels;
  for (const Json& event : Json::parse(outcome.file("-0.json"))) {
    if (event["cat"] == "[device_kernel]") kernels[event["name"]] = event;
  }
  const double duration = kernels["left"]["dur"];
  EXPECT_NE(kernels["left"]["tid"], kernels["right"]["tid"]);
  EXPECT_NEAR(kernels["left"]["ts"], kernels["right"]["ts"], duration / 2);
  EXPECT_LT(profile_of(outcome)["devices"][0]["busy"], 1.5 * duration / 1e6);
}

TEST_F(Gpu, ScansCopiesFillsGraphsAndLibraryKernelsAreAttributed) {
  const Json profile = profile_of(run(unfenced(), {"variety"}));
  EXPECT_GE(node_at(profile, {"scan"})["on_device"]["operations"], 2);
  EXPECT_EQ(node_at(profile, {R"("values_mirror"="values" (CUDA->HOST))"})["on_device"]["bytes"],
            8 * kMiB);
  EXPECT_EQ(
      node_at(profile, {"Kokkos::View::initialization [values] via memset"})["on_device"]["bytes"],
      8 * kMiB);
  EXPECT_EQ(node_at(profile, {"graph", "submit"})["on_device"]["operations"], 6);
  EXPECT_EQ(node_at(profile, {"cublas"})["on_device"]["operations"], 1);
  EXPECT_EQ(profile["devices"][0]["unattributed"], 0);
}

TEST_F(Gpu, EachKindOfKernelGetsItsVerdict) {
  const Json report =
      json_report(run(profiler(Folder(), "kp_cuda_activity.so;kp_space_time_stack.so")
                          .set("KOKKOS_TOOLS_CUDA_COUNTERS", "on"),
                      {"limits", "8"}));
  for (const auto& [name, verdict] : {std::pair{"streaming", "memory"},
                                      {"strided", "memory"},
                                      {"arithmetic", "arithmetic"},
                                      {"tiny", "too small"},
                                      {"waiting", "latency"}})
    EXPECT_EQ(item_with(report["gpu_kernels"], "name", name)["verdict"], verdict) << name;
  EXPECT_GT(item_with(report["gpu_kernels"], "name", "spilling")["local_bytes"], 0);
}

TEST_F(Gpu, MigrationsAreCountedAndTheirStakeIsTheTrueSaving) {
  const Outcome outcome = run(unfenced(), {"ping-pong"});
  const Json report = json_report(outcome);
  std::map<std::string, Json> by_path;
  for (const Json& it : report["migrations"]) {
    if (it["view"] == "field") by_path[it["path"]] = it;
  }
  EXPECT_NEAR(by_path["on the device"]["to_device"], 1280.0 * kMiB, 8.0 * kMiB);
  EXPECT_NEAR(by_path["on the host"]["to_host"], 1152.0 * kMiB, 8.0 * kMiB);
  const double saving = std::stod(lines(run(Job(), {"ping-pong"}).err).back()) -
                        std::stod(lines(run(Job(), {"ping-pong", "cured"}).err).back());
  const double stake = finding(report, "page-ping-pong")["seconds"];
  std::cout << "stake: " << stake << " against " << saving << '\n';
  EXPECT_NEAR(stake, saving, saving / 2);
}

TEST_F(Gpu, GraphsAreRecordedInLaterWindowsToo) {
  const Json profile =
      profile_of(run(profiler(Folder(), "kp_cuda_activity.so;kp_space_time_stack.so")
                         .set("KOKKOS_TOOLS_CUDA_WINDOW", "0.05"),
                     {"threads", "1"}));
  const double kernels = node_at(profile, {"spin"})["on_device"]["time"];
  EXPECT_GT(profile["gpu"]["recording"]["windows"], 3);
  EXPECT_NEAR(node_at(profile, {"graph"})["on_device"]["time"], kernels / 10, kernels / 30);
  EXPECT_EQ(profile["devices"][0]["unattributed"], 0);
}

// CUPTI 13.0 keeps 74 kB of the heap from each attachment, also in a program that does nothing
// else.
TEST_F(Gpu, AThousandWindowsUnderFourLaunchingThreadsAddOnlyCuptisOwnMemory) {
  const Outcome outcome = run(profiler(Folder(), "kp_cuda_activity.so;kp_space_time_stack.so")
                                  .set("KOKKOS_TOOLS_CUDA_WINDOW", "0.001"),
                              {"threads", "20"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.warnings(), IsEmpty());
  const int windows = profile_of(outcome)["gpu"]["recording"]["windows"];
  const double growth =
      std::stod(lines(outcome.err).back()) * static_cast<double>(sysconf(_SC_PAGESIZE));
  std::cout << windows << " windows; the second half added " << growth << " bytes\n";
  EXPECT_GE(windows, 1000);
  EXPECT_LT(growth, 8.0 * kMiB + 74.0 * 1024 * windows / 2);
}

TEST_F(Gpu, WithoutCuptiTheOthersFence) {
  const Outcome outcome =
      run(unfenced().set("KOKKOS_TOOLS_CUPTI_LIBRARY", "/no/such/libcupti.so"), {"long"});
  EXPECT_TRUE(warns_once(outcome, {"libcupti.so"}));
  EXPECT_EQ(profile_of(outcome)["run"]["timing"], "fenced");
}

TEST_F(Gpu, SampledFencesAgreeWithCupti) {
  for (const char* scenario : {"small-steps", "busy-steps"}) {
    const Json truth = json_report(
        run(profiler(Folder(), "kp_cuda_activity.so;kp_space_time_stack.so"), {scenario, "2500"}));
    const Json fenced = json_report(run(profiler(Folder(), "kp_sampler.so;kp_space_time_stack.so")
                                            .set("KOKKOS_TOOLS_OVERHEAD", "2%"),
                                        {scenario, "2500"}));
    for (const Json& kernel : truth["kernels"]) {
      const double time = kernel["device_time"];
      if (time < truth["devices"][0]["busy"].get<double>() / 100) continue;
      EXPECT_NEAR(item_with(fenced["kernels"], "name", kernel["name"])["device_time"], time,
                  std::max(0.03 * time, 1.5e-6 * kernel["calls"].get<double>()))
          << kernel["name"];
    }
  }
}

TEST_F(Gpu, LargeViewsAreCopiedEachWay) {
  const Outcome outcome = run(Job("kp_memory_usage.so"), {"mirrors"});
  EXPECT_TRUE(is_clean(outcome));
  EXPECT_THAT(outcome.file("-Cuda.memspace_transfers"), HasSubstr("Cuda Host 22888.2 \n"));
  EXPECT_THAT(outcome.file("-Host.memspace_transfers"), HasSubstr("Host Cuda 22888.2 \n"));
  EXPECT_THAT(outcome.file("-Cuda.memspace_usage"), HasSubstr(" 22888.2 22888.2 "));
}

TEST_F(Gpu, EnergyAgreesWithNvmlsCounter) {
  const Outcome outcome =
      run(Job("kp_resource_monitor.so;kp_space_time_stack.so").with_profile(), {"load"});
  expect_within_5_percent("joules", node_at(profile_of(outcome), {"load"})["metrics"]["gpu_joules"],
                          outcome);
}

}  // namespace
}  // namespace kp::test
