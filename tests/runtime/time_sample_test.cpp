// Under a budget, hot and short paths are counted whole and timed by sample.
#include <csignal>
#include <thread>

#include "kp/support.hpp"

namespace kp::test {
namespace {

Job under_budget(const std::string& tools = "kp_space_time_stack.so") {
  return profiler(Folder(), tools).set("KOKKOS_TOOLS_OVERHEAD", "2%");
}

void short_kernels(StandIn& kokkos, int count) {
  for (int i = 0; i < count; ++i) kokkos.kernel("k", 0.001);
}

/// The ticks come by the real clock.
void await_a_tick() { std::this_thread::sleep_for(std::chrono::milliseconds(300)); }

TEST(TimeSample, NoPeriodOfTheProgramBiasesIt) {
  for (const int period : {1, 2, 7, 64, 200, 256}) {
    constexpr int kCalls = 89'600;
    const Outcome run = under_budget().play([&](StandIn& kokkos) {
      for (int i = 0; i < kCalls; ++i)
        kokkos.kernel("k", 2 * (i % period) < period ? 0.0001 : 0.0002);
    });
    ASSERT_TRUE(is_clean(run));
    const int quick = (period + 1) / 2;
    const double truth = kCalls * (quick * 1e-7 + (period - quick) * 2e-7) / period;
    const Json kernel = node_at(profile_of(run), {"k"});
    EXPECT_EQ(kernel["calls"], kCalls);
    EXPECT_LT(kernel["timed_calls"], kCalls / 10) << period;
    EXPECT_EQ(kernel["estimated"], true);
    EXPECT_NEAR(kernel["time"], truth, 0.03 * truth) << period;
    const double margin = kernel["interval"][1].get<double>() - kernel["time"].get<double>();
    EXPECT_NEAR(kernel["time"], truth, 1.5 * margin + 1e-9) << period;
    EXPECT_LT(margin, 0.04 * truth) << period;
  }
}

TEST(TimeSample, RareCallsLongCallsAndRunsWithNoBudgetAreTimedWhole) {
  const Scenario work = [](StandIn& kokkos) {
    for (int i = 0; i < 2000; ++i) kokkos.kernel("rare", 0.001);
    for (int i = 0; i < 5000; ++i) kokkos.kernel("long", 0.2);
    short_kernels(kokkos, 5000);
  };
  const Json profile = profile_of(under_budget().play(work));
  EXPECT_FALSE(node_at(profile, {"rare"}).contains("estimated"));
  EXPECT_FALSE(node_at(profile, {"long"}).contains("estimated"));
  EXPECT_LT(node_at(profile, {"k"})["timed_calls"], 2200);
  EXPECT_EQ(node_at(profile_of(profiler(Folder()).play(work)), {"k"})["timed_calls"], 5000);
}

TEST(TimeSample, AHostsFencesAndCopiesAreCountedWithoutTheClock) {
  const Outcome run = under_budget().play([](StandIn& kokkos) {
    for (int i = 0; i < 20'000; ++i) {
      kokkos.kernel("wait", 0, Kind::fence, kOpenMp);
      kokkos.copy("to", "Host", "from", "Host", 1 + i % 3, 0.0005);
    }
  });
  const Json profile = profile_of(run);
  EXPECT_EQ(node_at(profile, {"wait"})["calls"], 20'000);
  EXPECT_LT(node_at(profile, {"wait"})["timed_calls"], 2200);
  const Json copy = node_at(profile, {R"("to"="from" (HOST->HOST))"});
  EXPECT_LT(copy["timed_calls"], 2200);
  EXPECT_EQ(copy["copy"]["bytes"], 39'999);
}

TEST(TimeSample, OneLongCallAmongTheShortOnesIsCaught) {
  const Outcome run = under_budget().play([](StandIn& kokkos) {
    for (int i = 0; i < 20'000; ++i) {
      kokkos.push("step");
      const std::uint64_t id = kokkos.begin("k");
      if (i == 15'000) await_a_tick();
      pass(i == 15'000 ? 500 : 0.0001);
      kokkos.end(id);
      kokkos.pop();
    }
  });
  const Json profile = profile_of(run);
  for (const Json& node : {node_at(profile, {"step"}), node_at(profile, {"step", "k"})}) {
    EXPECT_NEAR(node["time"], 0.502, 0.001);
    EXPECT_NEAR(node["max"], 0.5, 0.001);
    EXPECT_LT(node["timed_calls"], 3000);
  }
}

TEST(TimeSample, AShortRegionKeepsTheTimeOfARareKernelInIt) {
  const Outcome run = under_budget().play([](StandIn& kokkos) {
    for (int i = 0; i < 20'000; ++i) {
      kokkos.push("step");
      kokkos.kernel("k", 0.0002);
      if (i == 15'000) kokkos.kernel("rebuild", 5);
      kokkos.pop();
    }
  });
  EXPECT_NEAR(node_at(profile_of(run), {"step"})["time"], 0.009, 0.0001);
}

TEST(TimeSample, SlowStepsAreStillFound) {
  const Outcome run = under_budget().play([](StandIn& kokkos) {
    for (int step = 1; step <= 100'000; ++step) {
      kokkos.push("step");
      kokkos.kernel("k", 0.02);
      if (step % 500 == 0) kokkos.kernel("output", 2);
      kokkos.pop();
    }
  });
  const Json found = finding(json_report(as_if_quiet(run)), "slow-steps");
  EXPECT_THAT(found.value("evidence", ""), HasSubstr("one in every 500"));
  EXPECT_NEAR(found["seconds"], 0.4, 0.04);
}

TEST(TimeSample, SlowCallsThatAreShorterThanATickAreAllSeen) {
  for (const double usual : {0.0002, 0.002}) {
    const Outcome run = under_budget().play([&](StandIn& kokkos) {
      for (int i = 1; i <= 100'000; ++i) kokkos.kernel("k", i % 1000 == 0 ? 0.3 : usual);
    });
    const Json report = json_report(as_if_quiet(run));
    EXPECT_NEAR(report["kernels"][0]["time"], 0.03 + 99.9 * usual, 1e-5);
    EXPECT_LT(node_at(report["profile"], {"k"})["timed_calls"], 4000);
    EXPECT_THAT(finding(report, "slow-steps").value("evidence", ""),
                HasSubstr("one in every 1,000"));
  }
}

TEST(TimeSample, ARareCallOfMicrosecondsAmongFarShorterOnesIsMeasured) {
  for (const int period : {64, 900}) {
    const Outcome run = under_budget().play([&](StandIn& kokkos) {
      for (int i = 1; i <= 360'000; ++i) kokkos.kernel("k", i % period == 0 ? 0.0051 : 0.0001);
    });
    const double truth = 0.036 + 5e-6 * 360'000 / period;
    EXPECT_NEAR(node_at(profile_of(run), {"k"})["time"], truth, 0.03 * truth) << period;
  }
}

TEST(TimeSample, ADriftIsStillFound) {
  const Outcome run = under_budget().play([](StandIn& kokkos) {
    for (int i = 0; i < 100'000; ++i) kokkos.kernel("k", 0.005 + i * 1e-7);
  });
  const Json report = json_report(as_if_quiet(run));
  EXPECT_NEAR(finding(report, "drift")["seconds"], 0.45, 0.1);
  EXPECT_NEAR(report["kernels"][0]["time"], 1, 0.01);
}

TEST(TimeSample, ACrashInAnUntimedCallIsPlacedAndKeepsTheEstimates) {
  const Outcome run = under_budget().set("KOKKOS_TOOLS_SIGNALS", "on").play([](StandIn& kokkos) {
    kokkos.push("loop");
    short_kernels(kokkos, 10'000);
    kokkos.begin("k");
    std::abort();
  });
  const Json report = json_report(run);
  EXPECT_EQ(report["endings"][0]["path"], "loop / k");
  EXPECT_EQ(report["kernels"][0]["calls"], 10'001);
  EXPECT_NEAR(report["kernels"][0]["time"], 0.01, 1e-4);
}

TEST(TimeSample, AHangInAnUntimedCallShowsInTheProfile) {
  const Outcome run = under_budget().set("KOKKOS_TOOLS_SIGNALS", "on").play([](StandIn& kokkos) {
    for (int i = 0; i < 100'000; ++i) kokkos.kernel("k", 0.0001);
    kokkos.begin("k");
    await_a_tick();
    pass(60'000);
    std::raise(SIGTERM);
  });
  const Json kernel = node_at(profile_of(run), {"k"});
  EXPECT_EQ(kernel["unfinished"], 1);
  EXPECT_NEAR(kernel["time"], 60.01, 0.001);
}

TEST(TimeSample, EachThreadHasItsOwn) {
  const Outcome run = under_budget().with_real_clock().play([](StandIn& kokkos) {
    on_threads(3, [&](int) {
      for (int i = 0; i < 30'000; ++i) {
        kokkos.push("step");
        kokkos.kernel("k", 0);
        kokkos.pop();
      }
    });
  });
  ASSERT_TRUE(is_clean(run));
  const Json kernel = node_at(profile_of(run), {"step", "k"});
  EXPECT_EQ(kernel["calls"], 90'000);
  EXPECT_LT(kernel["timed_calls"], 90'000);
}

TEST(TimeSample, TheSummarySaysWhyTheBudgetCannotHold) {
  const Scenario empty_kernels = [](StandIn& kokkos) {
    const Nanoseconds began = now();
    // In batches, since reading the clock after each kernel would outweigh counting it.
    while (seconds(now() - began) < 0.1) {
      for (int i = 0; i < 50'000; ++i) kokkos.kernel("k", 0);
    }
  };
  EXPECT_THAT(text_report(under_budget().with_real_clock().play(empty_kernels)),
              AllOf(HasSubstr("budget is 2%, but counting alone takes"),
                    HasSubstr("`kp run --exact` times all")));
  const Outcome run = under_budget("kp_kernel_timer.so;kp_space_time_stack.so")
                          .with_real_clock()
                          .play(empty_kernels);
  EXPECT_FALSE(node_at(profile_of(run), {"k"}).contains("estimated"));
  EXPECT_THAT(text_report(run), HasSubstr("but kernel-timer needs every call timed"));
}

}  // namespace
}  // namespace kp::test
