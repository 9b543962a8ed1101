// The overhead budget, from the program's launches to the report.
#include <future>
#include <thread>

#include "on_mock_gpu.hpp"

namespace kp::test {
namespace {

class Budget : public OnMockGpu {
 protected:
  static Job budgeted() { return job().set("KOKKOS_TOOLS_OVERHEAD", "2%"); }

  /// Recording adds a tenth to a launch of 400 us, so that few of them make a long run.
  static MockKernel costly(const char* name, double microseconds = 400) {
    return {name, microseconds, 2'000'000};
  }

  static void expect_estimate(const Json& report, const std::string& name, int calls,
                              double seconds) {
    const Json kernel = kernel_in(report, name);
    EXPECT_EQ(kernel["calls"], calls) << name;
    EXPECT_NEAR(kernel["device_time"], seconds, 0.03 * seconds) << name;
    const Json& margin = kernel["device_margin"];
    if (!margin.is_null()) {
      EXPECT_NEAR(kernel["device_time"], seconds, margin.get<double>() + 1e-6) << name;
    }
  }
};

TEST_F(Budget, ShortRunsAndSparseLaunchesAreRecordedWhole) {
  for (const auto& [count, kernel] : {std::pair{500, costly("k")}, {5000, MockKernel{"k", 2000}}}) {
    const Outcome run = play(budgeted(), [&, launches = count, each = kernel](StandIn& kokkos) {
      repeat(kokkos, launches, each);
      require(mock().detachments() == 0, "CUPTI stays");
    });
    ASSERT_TRUE(is_clean(run));
    const Json use = node_at(profile_of(run), {"k"})["on_device"];
    EXPECT_EQ(use["operations"], count);
    EXPECT_FALSE(use.contains("estimated"));
    EXPECT_THAT(text_report(run),
                AllOf(HasSubstr("All of the GPU's work was recorded"), HasSubstr("GPU idle")));
  }
}

TEST_F(Budget, DenseLaunchesStayWithinItAndTheReportSaysWhatTheyCost) {
  const Outcome run =
      play(budgeted(), [](StandIn& kokkos) { repeat(kokkos, 30'000, costly("k")); });
  ASSERT_TRUE(is_clean(run));
  const Json report = json_report(run);
  const double cost = report["time"].get<double>() - 30'000 * 404e-6;
  EXPECT_LT(cost, 0.015 * report["time"].get<double>());
  const Json recording = report["profile"]["gpu"]["recording"];
  EXPECT_GE(recording["windows"], 3);
  EXPECT_NEAR(report["account"]["tools"], cost, 0.012);
  expect_estimate(report, "k", 30'000, 12);
  EXPECT_EQ(kernel_in(report, "k")["device_estimated"], true);
  const Json row =
      item_with(csv_rows(kp(run, {"report", ".", "--format", "csv"}).out), "name", "k");
  EXPECT_EQ(row["estimated"], "true");
  EXPECT_NEAR(report["devices"][0]["busy"], 12, 0.01);
  // The GPU is idle while each launch is made, and never while the host waits.
  EXPECT_NEAR(node_at(report["profile"], {"k"})["device_idle"],
              node_at(report["profile"], {"k"})["time"], 0.002);
  EXPECT_LT(node_at(report["profile"], {"wait"}).value("device_idle", 0.0), 0.001);
  EXPECT_THAT(text_report(run),
              AllOf(HasSubstr("GPU 0: busy ~12.0 s"), ContainsRegex("in [0-9]+ windows"),
                    HasSubstr("budget is 2%"), ContainsRegex("~12.0 s .* 30,000 +~400 us")));
}

TEST_F(Budget, WhatRecordingCostsIsMeasuredOnEachCard) {
  for (const double recording_us : {0.5, 8.0}) {
    const Outcome run = play(budgeted(), [&](StandIn& kokkos) {
      mock().recording_us = recording_us;
      repeat(kokkos, 150'000, {"k", 30, 1});
    });
    const Json report = json_report(run);
    const double cost = report["time"].get<double>() - 150'000 * 34e-6;
    EXPECT_LT(cost, 0.02 * report["time"].get<double>()) << recording_us;
    EXPECT_NEAR(report["account"]["tools"], cost, cost / 10) << recording_us;
    EXPECT_LT(node_at(report["profile"], {"k"})["timed_calls"], 75'000) << recording_us;
    expect_estimate(report, "k", 150'000, 4.5);
  }
}

TEST_F(Budget, AnOldCuptiKeepsItUnlessThereAreGraphs) {
  for (const bool has_graphs : {false, true}) {
    const Job old = budgeted().prepared_by([] {
      mock().pass = pass;
      mock().cupti_version = 22;
    });
    const Outcome run = play(old, [&](StandIn& kokkos) {
      kokkos.kernel("host");
      if (has_graphs) mock().launch_graph({"node"});
      repeat(kokkos, 3000, costly("k"));
      require((mock().detachments() == 0) == has_graphs, "CUPTI stays only for graphs");
    });
    EXPECT_TRUE(has_graphs ? warns_once(run, {"before CUDA 12.5"}) : is_clean(run));
  }
}

TEST_F(Budget, AProgramsOwnCuptiIsKnownWhateverItsVersion) {
  const Folder folder;
  const std::string theirs = folder.write("libcupti.so.99", read(test_file("libthird_party_a.so")));
  const Outcome run = play(budgeted().prepared_by([&] {
    mock().pass = pass;
    dlopen(theirs.c_str(), RTLD_NOW);
  }),
                           [](StandIn& kokkos) { repeat(kokkos, 3000, costly("k")); });
  EXPECT_TRUE(warns_once(run, {"uses CUPTI itself"}));
}

TEST_F(Budget, GraphsOfLaterWindowsGoToTheirOwnRegions) {
  for (const int places : {1, 2}) {
    const Outcome run = play(job().set("KOKKOS_TOOLS_CUDA_WINDOW", "0.02"), [&](StandIn& kokkos) {
      for (int step = 0; step < 1000; ++step) {
        launch(kokkos, {"k", 10});
        for (int place = 1; place <= places; ++place) {
          kokkos.push(formatted("graph {}", place));
          mock().launch_graph({"node", 100.0 * place});
          kokkos.pop();
        }
        mock().synchronize();
      }
    });
    const Json profile = profile_of(run);
    EXPECT_GT(profile["gpu"]["recording"]["windows"], 2);
    EXPECT_NEAR(node_at(profile, {"k"})["on_device"]["time"], 0.01, 0.0005);
    for (int place = 1; place <= places; ++place)
      EXPECT_NEAR(node_at(profile, {formatted("graph {}", place)})["on_device"]["time"],
                  0.1 * place, 0.005);
  }
}

TEST_F(Budget, PhasesRareKernelsAndLateLabelsAreAllEstimated) {
  const Outcome run = play(budgeted(), [](StandIn& kokkos) {
    repeat(kokkos, 8000, costly("k"));
    repeat(kokkos, 1, {"once", 50'000});
    repeat(kokkos, 800, costly("k", 4000));
    for (int round = 1; round <= 3; ++round) {
      repeat(kokkos, 1, {"rare", 100'000.0 * round});
      repeat(kokkos, 9000, costly("k"));
    }
  });
  ASSERT_TRUE(is_clean(run));
  const Json report = json_report(run);
  expect_estimate(report, "k", 35'800, 35'000 * 400e-6 + 3.2);
  expect_estimate(report, "once", 1, 0.05);
  EXPECT_EQ(kernel_in(report, "rare")["calls"], 3);
  EXPECT_GE(kernel_in(report, "rare")["device_time"], 0.3);
  EXPECT_LT(report["time"], 1.02 * (35'800 * 4e-6 + 14 + 3.2 + 0.65));
}

TEST_F(Budget, WorkOutsideKernelsIsEstimatedByItsRegionsCallsOrTime) {
  const Outcome run = play(budgeted(), [](StandIn& kokkos) {
    kokkos.push("loop");
    for (int i = 0; i < 8000; ++i) {
      kokkos.push("library");
      mock().launch(costly("gemm"));
      kokkos.pop();
      mock().launch({"own", 100});
      mock().synchronize();
    }
    kokkos.pop();
  });
  const Json profile = profile_of(run);
  EXPECT_NEAR(node_at(profile, {"loop", "library"})["on_device"]["time"], 3.2, 0.1);
  const Json own = node_at(profile, {"loop"})["on_device"];
  EXPECT_NEAR(own["time"], 0.8, 0.1);
  EXPECT_TRUE(own["margin"].is_null());
}

TEST_F(Budget, WhatNoWindowSawIsUnknownAndNotZero) {
  const Outcome run = play(budgeted(), [](StandIn& kokkos) {
    while (mock().detachments() == 0) repeat(kokkos, 1, costly("k"));
    mock().has_other_subscriber = true;
    repeat(kokkos, 3, {"unseen"});
    kokkos.push("elsewhere");
    repeat(kokkos, 10, costly("k"));
    kokkos.pop();
  });
  EXPECT_TRUE(warns_once(run, {"refused a further window"}));
  EXPECT_TRUE(kernel_in(json_report(run), "unseen")["work_time"].is_null());
  EXPECT_NEAR(node_at(profile_of(run), {"elsewhere", "k"})["on_device"]["time"], 0.004, 1e-6);
  EXPECT_THAT(text_report(run), ContainsRegex("\\? +\\? +\\? +3 +\\? +device .* unseen"));
}

TEST_F(Budget, CuptiStaysWhereDetachingIsUnsafe) {
  const auto stays = [](const std::string& reason, const std::function<void()>& hazard) {
    const Outcome run = play(budgeted(), [&](StandIn& kokkos) {
      kokkos.kernel("host");
      hazard();
      repeat(kokkos, 2000, costly("k"));
      require(mock().detachments() == 0, "CUPTI stays");
    });
    EXPECT_TRUE(warns_once(run, {"more than its budget", reason}));
    EXPECT_EQ(node_at(profile_of(run), {"k"})["on_device"]["operations"], 2000);
  };
  stays("stream captures", [] {
    mock().set_capturing(true);
    mock().set_capturing(false);
  });
  stays("another thread", [] {
    std::promise<void> has_called;
    std::thread([&] {  // As MPI's own threads do, it uses CUDA and never Kokkos.
      mock().synchronize();
      has_called.set_value();
      std::this_thread::sleep_for(std::chrono::hours(1));
    })
        .detach();
    has_called.get_future().wait();
  });
}

TEST_F(Budget, ACaptureThatBeginsBetweenWindowsIsLeftAlone) {
  EXPECT_TRUE(is_clean(play(budgeted(), [](StandIn& kokkos) {
    while (mock().detachments() == 0) repeat(kokkos, 1, costly("k"));
    mock().set_capturing(true);
    launch(kokkos, {"captured"});
    mock().set_capturing(false);
  })));
}

TEST_F(Budget, FourLaunchingThreadsAreOutsideCudaAtEachDetachment) {
  std::atomic<int> launches{0};
  const Outcome run = play(job().set("KOKKOS_TOOLS_CUDA_WINDOW", "0.0002"), [&](StandIn& kokkos) {
    on_threads(4, [&](int) {
      for (; mock().detachments() < 100; ++launches) launch(kokkos, {"k", 1});
    });
    std::printf("%d", launches.load());
  });
  ASSERT_EQ(run.status, 0) << run.err;
  const Json kernel = node_at(profile_of(run), {"k"});
  EXPECT_EQ(kernel["calls"], std::stoi(run.out));
  EXPECT_NEAR(kernel["on_device"]["time"], 1e-6 * std::stoi(run.out), 0.2e-6 * std::stoi(run.out));
}

TEST_F(Budget, PausesDoNotHoldUpTheEndOfAWindow) {
  const Job checkpointed = job()
                               .with_real_clock()
                               .set("KOKKOS_TOOLS_CHECKPOINT", "0.01")
                               .set("KOKKOS_TOOLS_CUDA_WINDOW", "0.002");
  const Outcome run = play(checkpointed, [](StandIn& kokkos) {
    // A pause begins while the program stands still, and then the window's records come.
    mock().pass = [](double milliseconds) {
      if (milliseconds == 0) std::this_thread::sleep_for(std::chrono::milliseconds(25));
    };
    while (mock().detachments() < 5) launch(kokkos, {"k", 0});
  });
  EXPECT_TRUE(is_clean(run));
}

TEST_F(Budget, TheTimerAndTheTextReportSayThatTheyEstimate) {
  const Outcome run =
      play(job("kp_cuda_activity.so;kp_kernel_timer.so").set("KOKKOS_TOOLS_OVERHEAD", "2"),
           [](StandIn& kokkos) { repeat(kokkos, 2500, costly("k")); });
  EXPECT_THAT(run.out.substr(run.out.rfind("DEVICE TIME")),
              AllOf(HasSubstr("ESTIMATED"), HasSubstr("(ParFor)   1.000000 2500")));
}

TEST_F(Budget, TheSamplerStandsAsideForDeviceTimesAndWithoutAGpu) {
  const auto work = [](StandIn& kokkos) {
    for (int i = 0; i < 5000; ++i) kokkos.kernel("k", 0.01, Kind::parallel_for, kCuda);
  };
  for (Job chosen : {job("kp_cuda_activity.so;kp_sampler.so;kp_space_time_stack.so"),
                     profiler(Folder(), "kp_sampler.so;kp_space_time_stack.so")}) {
    const Json profile = profile_of(chosen.set("KOKKOS_TOOLS_OVERHEAD", "2%").play(work));
    EXPECT_FALSE(profile.value("gpu", Json::object()).contains("fence_latency"));
    EXPECT_EQ(node_at(profile, {"k"})["timed_calls"], 5000);
  }
}

TEST(OverheadOption, IsTheDefaultAndRefusesWhatMakesNoSense) {
  const auto run_with = [](const std::vector<std::string>& options, const char* variable = "") {
    return Job()
        .set("KOKKOS_TOOLS_OVERHEAD", variable)
        .run(kp_run(options, {"sh", "-c", "printf %s \"$KOKKOS_TOOLS_OVERHEAD\""}));
  };
  EXPECT_EQ(Job().run(kp_run({}, {"printenv", "KOKKOS_TOOLS_OVERHEAD"})).out, "2%\n");
  EXPECT_EQ(run_with({}).out, "2%");
  EXPECT_EQ(run_with({}, "5").out, "5");
  EXPECT_EQ(run_with({"--overhead", " 0.5 %"}, "5").out, "0.5%");
  EXPECT_EQ(run_with({"--exact"}, "5").out, "");
  EXPECT_EQ(run_with({"--trace"}).out, "");
  for (const auto& [value, complaint] : {std::pair{"0.02", "may mean 0.02% or 2%"},
                                         {"0", "0.01% to 100%"},
                                         {"little", "a percentage"}}) {
    const Outcome run = run_with({"--overhead", value});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(complaint));
  }
  EXPECT_THAT(run_with({}, "little").err, HasSubstr("KOKKOS_TOOLS_OVERHEAD is"));
  EXPECT_THAT(run_with({"--overhead", "1", "--exact"}).err, HasSubstr("excludes"));
}

}  // namespace
}  // namespace kp::test
