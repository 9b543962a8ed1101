// Resources, counters and migrations, from CUPTI to the report.
#include "on_mock_gpu.hpp"

namespace kp::test {
namespace {

class KernelDetails : public OnMockGpu {
 protected:
  static Job counting() { return job().set("KOKKOS_TOOLS_CUDA_COUNTERS", "on"); }

  static Outcome run_each(const Job& chosen, const std::vector<MockKernel>& kernels,
                          int count = 10) {
    return play(chosen, [&](StandIn& kokkos) {
      for (const MockKernel& kernel : kernels) repeat(kokkos, count, kernel);
    });
  }

  static bool lacks_counters(const Outcome& run) {
    return contains(run.err, "built with a CUDA before");
  }

  static Outcome ping_pong(int trips) {
    constexpr std::uint64_t kBytes = 128 * kMiB;
    return play(job(), [&](StandIn& kokkos) {
      kokkos.allocate("field", 1, kBytes, "CudaUVM");
      const auto start = reinterpret_cast<std::uintptr_t>(address(1));
      for (int trip = 0; trip < trips; ++trip) {
        launch(kokkos, {"on the device", 30'000});
        mock().migrate(start, kBytes, true, 25);
        mock().synchronize();
        pass(1);
        kokkos.push("on the host");
        pass(1);
        mock().migrate(start, kBytes, false, 40);
        pass(50);
        kokkos.pop();
      }
      kokkos.free("field", 1, kBytes, "CudaUVM");
    });
  }
};

TEST_F(KernelDetails, OccupancyAndItsLimitFollowFromTheResources) {
  const Outcome run = run_each(job(), {{"plain"},
                                       {"crowded", 100, 500, 256, 128, 48},
                                       {"scratch", 100, 500, 128, 32, 0, 40'000},
                                       {"narrow", 100, 500, 32}});
  ASSERT_TRUE(is_clean(run));
  const Json report = json_report(run);
  for (const auto& [name, occupancy, limit] : {std::tuple{"plain", 1.0, "none"},
                                               {"crowded", 0.25, "registers"},
                                               {"scratch", 0.25, "shared memory"},
                                               {"narrow", 0.5, "block size"}}) {
    EXPECT_EQ(kernel_in(report, name, "gpu_kernels")["occupancy"], occupancy) << name;
    EXPECT_EQ(kernel_in(report, name, "gpu_kernels")["occupancy_limit"], limit) << name;
  }
  EXPECT_THAT(text_report(run),
              ContainsRegex("1.00 ms +128 +48 B +0 B +500 +256 +25.0% +crowded \\(registers\\)"));
}

TEST_F(KernelDetails, EachFaultGetsItsFindingAndItsCuredTwinNone) {
  const MockKernel cured{"k", 5000};
  for (const auto& [id, kernel, evidence] :
       {std::tuple{"few-blocks", MockKernel{"k", 5000, 2}, "2 blocks for 108 multiprocessors"},
        {"spills", {"k", 5000, 10'000, 128, 255, 640}, "255 registers and 640 B of local memory"},
        {"low-occupancy", {"k", 5000, 10'000, 128, 168}, "only 18.8% of a multiprocessor"}}) {
    const Json report = json_report(run_each(job(), {kernel}));
    ASSERT_THAT(report["findings"], SizeIs(1)) << report["findings"].back()["evidence"];
    EXPECT_THAT(finding(report, id)["evidence"], HasSubstr(evidence));
    EXPECT_EQ(finding(report, id)["upper_bound"], true);
    EXPECT_LE(finding(report, id)["seconds"], 0.05 + 1e-9);
    EXPECT_THAT(json_report(run_each(job(), {kernel, {"longer", 500'000}}))["findings"], IsEmpty());
  }
  EXPECT_THAT(json_report(run_each(job(), {cured}))["findings"], IsEmpty());
}

TEST_F(KernelDetails, DiffListsChangedRegistersSpillsAndOccupancy) {
  const Outcome before = run_each(job(), {{"k"}});
  const Outcome diff =
      kp(before, {"diff", ".", run_each(job(), {{"k", 100, 10'000, 128, 64, 16}}).path()});
  EXPECT_EQ(diff.status, 0);
  EXPECT_THAT(diff.out, AllOf(ContainsRegex("registers +32 +64 +\\+100.0% +k"),
                              ContainsRegex("local memory +0 B +16 B"),
                              ContainsRegex("occupancy +100.0% +50.0%")));
  EXPECT_THAT(kp(before, {"diff", ".", run_each(job(), {{"k"}}).path()}).out,
              Not(HasSubstr("registers")));
}

TEST_F(KernelDetails, ACardThatLacksACounterGivesTheOthers) {
  const Job older = counting().prepared_by([] {
    mock().pass = pass;
    mock().missing_counter = "fp64";
  });
  const Outcome run = run_each(older, {{"streaming", 1000, 10'000, 128, 32, 0, 0, 9e8}});
  if (lacks_counters(run)) GTEST_SKIP() << run.err;
  EXPECT_TRUE(warns_once(run, {"no counter for fp64"}));
  EXPECT_EQ(kernel_in(json_report(run), "streaming", "gpu_kernels")["verdict"], "memory");
}

TEST_F(KernelDetails, ReadingCountersMakesNoFindingAndIsInNoShare) {
  const Outcome run = play(counting(), [](StandIn& kokkos) {
    for (int step = 0; step < 1100; ++step) {
      kokkos.push("step");
      launch(kokkos, {"large", 240});
      const std::uint64_t id = kokkos.begin("sum", Kind::parallel_reduce, kCuda);
      mock().launch({"sum", 60});
      const std::uint64_t fence = kokkos.begin("result", Kind::fence, kCuda);
      mock().synchronize();
      kokkos.end(fence, Kind::fence);
      kokkos.end(id, Kind::parallel_reduce);
      kokkos.pop();
    }
  });
  if (lacks_counters(run)) GTEST_SKIP() << run.err;
  const Json report = json_report(as_if_quiet(run));
  EXPECT_GT(report["account"]["tools"], 0.1);
  EXPECT_THAT(report["findings"], IsEmpty());
  EXPECT_NEAR(kernel_in(report, "large")["work_share"], 0.24 / 0.304, 0.02);  // As with no tool.
  EXPECT_NEAR(kernel_in(report, "step", "regions")["share"], 1, 0.02);
}

TEST_F(KernelDetails, CountersGiveVerdictsAndStayOutOfTheTimes) {
  const Outcome run = run_each(counting(), {{"streaming", 1000, 10'000, 128, 168, 0, 0, 9e8, 10},
                                            {"arithmetic", 1000, 10'000, 128, 32, 0, 0, 1e7, 95},
                                            {"waiting", 1000, 10'000, 128, 32, 0, 0, 1e8, 10},
                                            {"tiny", 1000, 2}});
  if (lacks_counters(run)) GTEST_SKIP() << run.err;
  ASSERT_TRUE(is_clean(run));
  const Json report = json_report(run);
  for (const auto& [name, verdict] : {std::pair{"streaming", "memory"},
                                      {"arithmetic", "arithmetic"},
                                      {"waiting", "latency"},
                                      {"tiny", "too small"}}) {
    EXPECT_EQ(kernel_in(report, name, "gpu_kernels")["verdict"], verdict);
    EXPECT_NEAR(kernel_in(report, name)["device_time"], 0.010, 1e-9)
        << "measured launches take five times as long";
    EXPECT_EQ(kernel_in(report, name)["device_estimated"], true);
  }
  EXPECT_EQ(kernel_in(report, "streaming", "gpu_kernels")["dram_bytes"], 9e8);
  EXPECT_NEAR(kernel_in(report, "streaming", "gpu_kernels")["shares"]["dram"], 0.9, 1e-9);
  EXPECT_GE(report["account"]["tools"], 10 * 0.020);
  EXPECT_THAT(text_report(run),
              ContainsRegex("90.0% +5.0% +10.0% .* 858 MiB +838 GiB/s +streaming \\[memory\\]"));
  kp(run, {"report", ".", "--html", "page.html"});
  EXPECT_THAT(run.file("page.html"), HasSubstr("\"roofline\":[\n{\"name\":"));
  EXPECT_EQ(Job()
                .run({KP_JSONSCHEMA, "-i", run.files(".kp.json")[0],
                      source_file("docs/kp-profile.schema.json")})
                .status,
            0);
}

TEST_F(KernelDetails, AKernelAtThePeakIsNotBlamedForItsOccupancyAndFewLaunchesGiveNoGuess) {
  const Outcome run = run_each(counting(), {{"k", 100'000, 10'000, 128, 168, 0, 0, 9e10}});
  if (lacks_counters(run)) GTEST_SKIP() << run.err;
  EXPECT_TRUE(finding(json_report(run), "low-occupancy").is_null());
  const Json twice =
      json_report(run_each(counting(), {{"k", 1000, 10'000, 128, 32, 0, 0, 1e7, 10}}, 2));
  EXPECT_EQ(kernel_in(twice, "k", "gpu_kernels")["verdict"], "unknown");
}

TEST_F(KernelDetails, WithoutPermissionOneWarningSaysHowToGetIt) {
  const Outcome run = play(counting(), [](StandIn& kokkos) {
    mock().denies_counters = true;
    repeat(kokkos, 10, {"k"});
  });
  if (lacks_counters(run)) GTEST_SKIP() << run.err;
  EXPECT_TRUE(warns_once(run, {"NVreg_RestrictProfilingToAdminUsers=0"}));
  EXPECT_EQ(node_at(profile_of(run), {"k"})["on_device"]["operations"], 10);
}

TEST_F(KernelDetails, MigrationsGoToTheirViewAndKernelAndOnlyRepeatedOnesAreAFinding) {
  const Outcome run = ping_pong(10);
  ASSERT_TRUE(is_clean(run));
  const Json report = json_report(run);
  EXPECT_EQ(item_with(report["migrations"], "path", "on the device")["to_device"], 1280 * kMiB);
  EXPECT_EQ(item_with(report["migrations"], "path", "on the host")["to_host"], 1280 * kMiB);
  EXPECT_THAT(text_report(run), ContainsRegex("2.50 GiB +1.25 GiB +1.25 GiB +~650 ms +field"));
  EXPECT_NEAR(finding(report, "page-ping-pong")["seconds"], 9 * (0.065 - 2 * 5e-6), 1e-6);
  EXPECT_TRUE(finding(json_report(ping_pong(1)), "page-ping-pong").is_null());
}

TEST_F(KernelDetails, RanksMergeAndAStoredSampleStillOpens) {
  const Folder folder;
  for (const int rank : {0, 1})
    run_each(as_rank(job(), rank, 2).in(folder), {{"k", 100, rank == 0 ? 1000 : 3000}});
  EXPECT_EQ(kernel_in(json_report(folder), "k", "gpu_kernels")["blocks"], 2000);
  EXPECT_THAT(kp(folder, {"report", source_file("tests/gpu/h100-counters.kp.json")}, "200").out,
              AllOf(HasSubstr("streaming [memory]"), HasSubstr("strided [memory]"),
                    HasSubstr("arithmetic [arithmetic]"), HasSubstr("tiny [too small]"),
                    HasSubstr("waiting [latency]")));
}

}  // namespace
}  // namespace kp::test
