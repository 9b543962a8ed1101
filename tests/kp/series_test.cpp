// The series of a profile, and the findings that come from them.
#include <random>

#include "../debugging/watch/pace_meter.hpp"
#include "formats/profile/profile_json.hpp"
#include "kp/support.hpp"

namespace kp::test {
namespace {

Scenario steps_of(int count, const std::function<void(StandIn&, int)>& step) {
  return [=](StandIn& kokkos) {
    for (int number = 0; number < count; ++number) {
      kokkos.push("step");
      step(kokkos, number);
      kokkos.pop();
    }
  };
}

/// The report, as if other programs had had the cores for `seconds`, whatever this machine did.
Json report_under_load(const Folder& run, double seconds = 0) {
  Json profile = Json::parse(run.file(".kp.json"));
  profile["ranks"][0]["time_without_core"] = seconds;
  const Folder folder;
  folder.write("a.kp.json", profile.dump());
  return json_report(folder);
}

Json report_on(const Scenario& scenario, double seconds_without_core = 0) {
  return report_under_load(profiler(Folder()).play(scenario), seconds_without_core);
}

/// From 5 ms to 13 ms over 400 steps.
void growing_step(StandIn& kokkos, int step) {
  kokkos.kernel("field", 4);
  kokkos.push("particles");
  kokkos.kernel("move", 0.5);
  kokkos.kernel("collide", 0.5 + step * 0.02);
  kokkos.pop();
}

TEST(Series, HoldEveryCallInAtMost64SlicesHoweverLongTheRun) {
  const Outcome run = profiler(Folder()).play(steps_of(
      5000, [](StandIn& kokkos, int step) { kokkos.kernel("k", step < 4000 ? 0.3 : 1000); }));
  const Profile profile = profile_from_json(run.file(".kp.json"));
  ASSERT_THAT(profile.histories, SizeIs(2));
  for (const auto& [id, history] : profile.histories) {
    EXPECT_THAT(history.host.slices(), SizeIs(AllOf(Ge(32), Le(64))));
    const CallSlice all = history.host.sum();
    EXPECT_EQ(all.calls, 5000);
    EXPECT_NEAR(all.time, profile.tree[id].time, 1e-6);
    EXPECT_NEAR(all.least, 0.0003, 1e-8);
    EXPECT_NEAR(history.host.slices().back().each(), 1, 1e-8);
  }
}

TEST(Series, OfRanksThatRanForDifferentTimesAddUp) {
  const Json series = json_report(on_ranks(2, [](StandIn& kokkos, int rank) {
    for (int step = 0; step < 100; ++step) kokkos.kernel("k", 1 + 9 * rank);
  }))["profile"]["series"];
  ASSERT_THAT(series, SizeIs(1));
  EXPECT_EQ(series[0]["ranks"], 2);
  EXPECT_EQ(series[0]["host"]["width_log2"], 24);
  EXPECT_EQ(series[0]["host"]["slices"][0], Json::parse("[0, 17, 0.026, 0.001, 0.01]"));
}

TEST(Series, ACrowdedSetUpLeavesRoomForTheLoop) {
  const Json report = report_on([](StandIn& kokkos) {
    for (int i = 0; i < 4000; ++i) kokkos.kernel(formatted("set up {}", i % 2000), 0.01);
    steps_of(400, growing_step)(kokkos);
  });
  EXPECT_THAT(report["profile"]["series"], SizeIs(5));
  EXPECT_NE(finding(report, "drift"), nullptr);
}

TEST(Drift, NamesTheInnermostPlaceThatGrowsAndWhatItCosts) {
  for (const double load : {0, 2}) {
    const Json found = finding(report_on(steps_of(400, growing_step), load), "drift");
    ASSERT_NE(found, nullptr);
    EXPECT_EQ(found["places"][0]["path"], "step / particles / collide");
    EXPECT_THAT(found["evidence"], ContainsRegex("\"step\" grow from 5\\.[0-9]+ ms to 1[23]"));
    EXPECT_NEAR(found["seconds"], 1.596, 0.3);
  }
}

TEST(Drift, MoreIterationsAreToldFromLongerOnes) {
  const Json report = report_on(steps_of(200, [](StandIn& kokkos, int step) {
    for (int i = 0; i < 10 + step / 10; ++i) kokkos.kernel("iteration", 0.5);
  }));
  EXPECT_THAT(finding(report, "drift")["evidence"],
              ContainsRegex("\"iteration\", which is called 2\\.[0-9]+ times as often"));
}

TEST(Drift, OnAGpuGoesByTheDevicesClock) {
  const Outcome run = PretendGpu::job(Folder()).play([](StandIn& kokkos) {
    PretendGpu gpu(kokkos);
    steps_of(200, [&](StandIn&, int step) {
      gpu.kernel("steady", 0.01, 4);
      gpu.kernel("growing", 0.01, 1 + step * 0.04);
      gpu.fence();
    })(kokkos);
  });
  const Json found = finding(report_under_load(run), "drift");
  ASSERT_NE(found, nullptr);
  EXPECT_EQ(found["places"][0]["path"], "step / growing");
  EXPECT_NEAR(found["seconds"], 0.796, 0.16);
}

TEST(Drift, AQueueOfLaunchesThatFillsIsNone) {
  const auto launching = [](double late_launch_ms) {
    return PretendGpu::job(Folder()).play([=](StandIn& kokkos) {
      PretendGpu gpu(kokkos);
      steps_of(2000, [&](StandIn&, int step) {
        gpu.kernel("steady", step < 1500 ? 1 : late_launch_ms, 3);
      })(kokkos);
      gpu.fence();
    });
  };
  EXPECT_EQ(finding(report_under_load(launching(3)), "drift"), nullptr);
  EXPECT_NE(finding(report_under_load(launching(6)), "drift"), nullptr);
}

TEST(Drift, ALeapCountsOnlyWhereLoadCannotExplainIt) {
  const Scenario leap =
      steps_of(400, [](StandIn& kokkos, int step) { kokkos.kernel("k", step < 300 ? 5 : 12); });
  EXPECT_NEAR(finding(report_on(leap), "drift")["seconds"], 0.7, 0.05);
  EXPECT_THAT(report_on(leap, 0.7)["findings"], IsEmpty());
}

TEST(SlowSteps, OneInAHundredIsFoundWithItsCauseEvenUnderLoad) {
  const Scenario with_output = steps_of(1000, [](StandIn& kokkos, int step) {
    kokkos.kernel("field", step % 7 == 0 ? 4 : 1);  // As if it had lost its core.
    if (step % 100 == 99) host_work(kokkos, "output", 30);
  });
  const Json report = report_on(with_output, 0.43);
  ASSERT_THAT(report["findings"], SizeIs(1));
  const Json found = finding(report, "slow-steps");
  EXPECT_THAT(found["evidence"], HasSubstr("10 of the 1,000 calls of \"step\", one in every 100,"));
  EXPECT_EQ(found["places"][0]["path"], "step / output");
  EXPECT_NEAR(found["seconds"], 0.3, 0.02);
}

TEST(SlowSteps, UnevenOnesCountOnlyWhereLoadCannotExplainThem) {
  const Scenario uneven = steps_of(1000, [](StandIn& kokkos, int step) {
    kokkos.kernel("k", step == 90 || step == 333 || step == 410 || step == 877 ? 51 : 1);
  });
  const Json found = finding(report_on(uneven), "slow-steps");
  EXPECT_NEAR(found["seconds"], 0.2, 1e-3);
  EXPECT_EQ(found["places"][0]["path"], "step / k");
  EXPECT_THAT(report_on(uneven, 0.2)["findings"], IsEmpty());
}

TEST(SlowSteps, ALargeCallInEveryStepIsNone) {
  EXPECT_THAT(report_on(steps_of(50,
                                 [](StandIn& kokkos, int) {
                                   for (int i = 0; i < 40; ++i)
                                     kokkos.kernel("smooth", i == 0 ? 10 : 0.1);
                                 }))["findings"],
              IsEmpty());
}

TEST(SlowSteps, WithNoRegionsTheKernelsThatComeOnceInAStepShowWhatAStepIs) {
  const auto report_with_forces_of = [](double milliseconds) {
    return report_on([=](StandIn& kokkos) {
      for (int step = 0; step < 50; ++step) {
        kokkos.kernel("forces", milliseconds);
        for (int i = 0; i < 40; ++i) kokkos.kernel("energy", i == 39 ? 10 : 0.1);
      }
    });
  };
  EXPECT_THAT(report_with_forces_of(30)["findings"], IsEmpty());
  EXPECT_EQ(finding(report_with_forces_of(1), "slow-steps")["places"][0]["path"], "energy");
}

TEST(GrowingMemory, IsFoundThoughAllIsFreedAndTheLabelsAreNumbered) {
  const auto address_of = [](int step) {
    return 0x1000 + 0x100 * static_cast<std::uintptr_t>(step);
  };
  const Json report = report_on([&](StandIn& kokkos) {
    for (int i = 100; i < 120; ++i) kokkos.allocate("field", address_of(i), 4 * kMiB);
    steps_of(100, [&](StandIn&, int step) {
      kokkos.allocate(formatted("snapshot {}", step), address_of(step), kMiB);
      kokkos.kernel("k", 2);
    })(kokkos);
    for (int i = 0; i < 120; ++i) kokkos.free("", address_of(i), i < 100 ? kMiB : 4 * kMiB);
  });
  const Json found = finding(report, "growing-memory");
  EXPECT_EQ(found["bytes"], 100 * kMiB);
  EXPECT_THAT(found["evidence"], HasSubstr("in \"step\", piles up: 100 of them hold 100 MiB"));
}

TEST(GrowingMemory, AViewThatKeepsGrowingIsFoundAndOneThatSettlesIsNot) {
  const auto resized_until = [](int last_step) {
    return report_on(steps_of(100, [=](StandIn& kokkos, int step) {
      const auto size = [&](int at) {
        return kMiB * static_cast<std::uint64_t>(1 + std::min(at, last_step));
      };
      if (step > 0) kokkos.free("list", 0x100, size(step - 1));
      kokkos.allocate("list", 0x100, size(step));
      kokkos.kernel("k", 2);
    }));
  };
  EXPECT_THAT(finding(resized_until(100), "growing-memory")["evidence"],
              HasSubstr("grows to 100 MiB"));
  EXPECT_EQ(finding(resized_until(40), "growing-memory"), nullptr);
}

TEST(SteadySteps, GetNoFindingFromWarmUpOrNoise) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    std::mt19937 random(seed);
    std::vector<double> times{200, 20};
    double lost = 0;
    for (double speed = 1; times.size() < 500;) {
      if (random() % 100 == 0) speed = 1 + static_cast<double>(random() % 40) / 100;
      const double pause = seed % 2 == 0 && random() % 60 == 0 ? 30 : 0;
      lost += pause / 1000;
      times.push_back(5 * speed + static_cast<double>(random() % 100) / 100 + pause);
    }
    const Scenario noisy =
        steps_of(500, [&](StandIn& kokkos, int step) { kokkos.kernel("k", times[step]); });
    EXPECT_THAT(report_on(noisy, lost)["findings"], IsEmpty()) << seed;
  }
}

TEST(Pace, IsTheTimePerCallAtFirstAndNowAndEndsWithItsLoop) {
  for (const double first : {0.005, 30.0}) {
    PaceMeter meter;
    int second = 0;
    double calls = 0;
    const auto whole_calls = [&] { return static_cast<std::uint64_t>(calls); };
    for (; second < 2000; ++second) {
      calls += 1 / (second < 1000 ? first : 2 * first);
      meter.look(second, whole_calls());
      ASSERT_TRUE(second >= 20 || !meter.at_first_and_now());
    }
    ASSERT_TRUE(meter.at_first_and_now() && !meter.has_ended());
    EXPECT_NEAR(meter.at_first_and_now()->first, first, first / 50);
    EXPECT_NEAR(meter.at_first_and_now()->second, 2 * first, first / 50);
    for (; second < 4000; ++second) meter.look(second, whole_calls());
    EXPECT_TRUE(meter.has_ended());
  }
}

}  // namespace
}  // namespace kp::test
