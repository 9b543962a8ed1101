#include "support/recording/device_times.hpp"
#include "launch_log.hpp"
#include "pretend_device.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

Job on_pretend_device(const std::string& tools) {
  return Job(tools + ';' + test_file("gpu/libkp_pretend_device.so")).with_profile();
}

void gpu_work(StandIn& kokkos) {
  kokkos.push("solve");
  const std::uint64_t scan = kokkos.begin("scan", Kind::parallel_scan, kCuda);
  pretend_launch(0xffffffff);  // The numbers wrap round here.
  pretend_launch(1);
  pass(1);
  kokkos.end(scan, Kind::parallel_scan);
  pretend_launch(3);  // A graph, or a library's kernels.
  kokkos.begin_copy("h", "Host", "d", "Cuda", 4'000'000);
  pretend_launch(2);
  kokkos.raw.end_deep_copy();
  kokkos.pop();
  pass(99);
  on_threads(1, [](int) {
    for (const PretendRecord& record : std::vector<PretendRecord>{{3, 30, 35, 8},
                                                                  {1, 20, 40},
                                                                  {0xffffffff, 10, 20},
                                                                  {3, 35, 45, 8},
                                                                  {2, 56, 60, 7, 4'000'000},
                                                                  {99, 0, 1, 7, 0, 1}}) {
      pretend_record(record);
    }
  });
  require(StandIn::fences() == 0, "nothing is fenced");
}

TEST(DeviceTimes, LateRecordsFindTheirCallPathsAndOverlapCountsOnce) {
  const Outcome run = on_pretend_device("kp_space_time_stack.so").play(gpu_work);
  ASSERT_TRUE(is_clean(run));
  const Json profile = profile_of(run);
  EXPECT_EQ(profile["run"]["timing"], "device");
  const Json scan = node_at(profile, {"solve", "scan"});
  EXPECT_EQ(scan["time"], 0.001);
  EXPECT_EQ(scan["on_device"]["operations"], 2);
  EXPECT_NEAR(scan["on_device"]["time"], 0.030, 1e-12);
  EXPECT_NEAR(node_at(profile, {"solve"})["on_device"]["time"], 0.015, 1e-12);
  EXPECT_EQ(profile["devices"], Json::parse(R"([
      {"name": "GPU 0", "busy": 0.039, "span": 0.05, "unattributed": 0, "dropped": 0},
      {"name": "GPU 1", "busy": 0.001, "span": 0.001, "unattributed": 1, "dropped": 0}])"));
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("HOST TIME"), HasSubstr("|-> 4.90e-02 sec 98.0% 1 solve [region]\n"),
                    HasSubstr("[copy] (4000000 bytes at 1.0 GB/s)")));
  EXPECT_THAT(Job().run({program("kp"), "report", run.path()}).out,
              AllOf(HasSubstr("GPU 0: busy 39.0 ms (39.0% of the run), idle 61.0 ms"),
                    ContainsRegex("30.0 ms +30.0% +1 +30.0 ms +device +1.00 ms +scan")));
}

TEST(DeviceTimes, ReachTheTimerAndTheTimelines) {
  const Outcome run = on_pretend_device("kp_kernel_timer.so;kp_chrome_tracing.so").play(gpu_work);
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(run.out.substr(run.out.rfind("DEVICE TIME")),
              HasSubstr("- scan\n (ParScan)  0.030000 1 "));
  const Json trace = Json::parse(run.file("-0.json"));
  const Json library_kernel = item_with(trace, "name", "gemm()");
  EXPECT_EQ(library_kernel["dur"], 5000);
  EXPECT_EQ(item_with(trace, "tid", library_kernel["tid"])["args"]["name"], "GPU 0 stream 8");
}

TEST(DeviceTimes, WorkOutsideAnyFrameIsKept) {
  const Outcome run =
      on_pretend_device("kp_space_time_stack.so;kp_chrome_tracing.so").play([](StandIn& kokkos) {
        kokkos.kernel("k");
        pretend_launch(1);
        pretend_record({1, 2, 5});
      });
  EXPECT_EQ(profile_of(run)["nodes"][0]["on_device"]["operations"], 1);
  EXPECT_THAT(run.file("-0.json"), HasSubstr("gemm()"));
}

TEST(DeviceTimes, TheSummaryNamesAGraphWhereThatHasTheTime) {
  const auto summary_with = [](double kernel_ms, double graph_ms) {
    const Folder folder;
    on_pretend_device("kp_recorder.so").in(folder).play([=](StandIn& kokkos) {
      const std::uint64_t start = kokkos.begin("start", Kind::parallel_for, kCuda);
      pretend_launch(1);
      kokkos.end(start, Kind::parallel_for);
      kokkos.push("steps");
      pretend_launch(2);
      pass(kernel_ms + graph_ms);
      kokkos.pop();
      pretend_record({1, 0, kernel_ms});
      pretend_record({2, kernel_ms, kernel_ms + graph_ms});
    });
    return Job().set("COLUMNS", "300").run({program("kp"), "report", folder.path()}).out;
  };
  EXPECT_THAT(summary_with(10, 90),
              HasSubstr("For 90.0% of the run, the GPU runs the kernels of a graph or a library, "
                        "which are launched in \"steps\""));
  EXPECT_THAT(summary_with(90, 10), HasSubstr("the longest, \"start\", has 90.0%"));
}

TEST(DeviceTimes, MemoryStaysBoundedOverManyLaunches) {
  EXPECT_TRUE(is_clean(on_pretend_device("kp_space_time_stack.so").play([](StandIn& kokkos) {
    kokkos.push("r");
    std::uint32_t number = 0;
    const auto heap_after = [&](std::size_t launches) {
      for (; launches > 0; --launches) pretend_launch(++number);
      return heap_bytes();
    };
    const std::size_t full = heap_after(LaunchLog::kCapacity);
    require(heap_after(LaunchLog::kCapacity / 2) < full + kMiB, "the log is bounded");
    kokkos.pop();
  })));
  BusyTime time;
  for (Nanoseconds start = 0; start < 1'000'000; start += 10) time.add(start, start + 4);
  EXPECT_EQ(time.busy(), 400'000);
}

TEST(DeviceTimes, WithNoGpuThereIsOneWarningAndTheOthersFence) {
  if (!exists(library("kp_cuda_activity.so"))) GTEST_SKIP() << "no CUDA toolkit was found";
  const Outcome run = Job("kp_cuda_activity.so;kp_space_time_stack.so").play([](StandIn& kokkos) {
    kokkos.kernel("k", 1, Kind::parallel_for, kCuda);
    require(StandIn::fences() == 2, "the kernel is fenced");
  });
  EXPECT_TRUE(warns_once(run, {"no device times", "CUDA GPU"}));
}

TEST(CudaActivity, FindsTheCuptiOfAnOlderCudaOrSaysWhereItLooked) {
  if (!exists(library("kp_cuda_activity.so"))) GTEST_SKIP() << "cuda-activity was not built";
  const Folder cuda;
  const std::string mock = read(test_file("mock_libcuda.so"));
  cuda.write("libcuda.so.1", mock);
  Job job = Job("kp_cuda_activity.so")
                .set("LD_LIBRARY_PATH", cuda.path())
                .set("LD_PRELOAD", "libcuda.so.1")
                .set("MOCK_CUDA_VERSION", "11080");
  cuda.write("libcupti.so.11.8", mock);
  const Outcome found = job.run_kokkos("printing");
  EXPECT_TRUE(is_clean(found));
  EXPECT_THAT(found.out, HasSubstr("subscribed"));
  EXPECT_TRUE(warns_once(job.set("KOKKOS_TOOLS_CUPTI_LIBRARY", "libnone.so").run_kokkos("printing"),
                         {"looked for libnone.so", "KOKKOS_TOOLS_CUPTI_LIBRARY"}));
}

}  // namespace
}  // namespace kp::test
