// A GPU that reports no times, held against the same GPU with CUPTI.
#include <csignal>
#include <set>

#include "on_mock_gpu.hpp"
#include "runtime/base/clock.hpp"

namespace kp::test {
namespace {

class WithoutCupti : public OnMockGpu {
 protected:
  static constexpr double kLaunch = 4e-6;

  static Job fencing() {
    return job("kp_sampler.so;kp_space_time_stack.so").set("KOKKOS_TOOLS_OVERHEAD", "2%");
  }

  /// A fence takes 1.5 us, and the way to the GPU and back `latency_us`.
  static Outcome play_on(const Job& chosen, const Scenario& scenario, double latency_us = 6) {
    Outcome run = play(chosen, [&](StandIn& kokkos) {
      mock().latency_us = latency_us;
      mock().idle_fence_us = 1.5;
      kokkos.during_fence = [] { mock().synchronize(); };
      scenario(kokkos);
    });
    EXPECT_TRUE(is_clean(run));
    return run;
  }

  static void wait(StandIn& kokkos) {
    const std::uint64_t fence = kokkos.begin("wait", Kind::fence, kCuda);
    mock().synchronize();
    kokkos.end(fence, Kind::fence);
  }

  /// Bound by its launches: 3,000 steps of ten kernels of 1.7 us and one of 9 us, each in a region.
  static void small_problem(StandIn& kokkos) {
    for (int step = 0; step < 3000; ++step) {
      for (int i = 0; i < 11; ++i) {
        kokkos.push("part");
        launch(kokkos, i < 10 ? MockKernel{"short", 1.7} : MockKernel{"top", 9});
        pass(0.001);
        kokkos.pop();
      }
      wait(kokkos);
    }
  }

  /// The GPU is busy for 97% of the run, and has no short kernel.
  static void large_problem(StandIn& kokkos) {
    for (int step = 0; step < 5000; ++step) {
      launch(kokkos, {"first", 40});
      launch(kokkos, {"second", 400});
      wait(kokkos);
    }
  }

  static double length_of(const Scenario& scenario) {
    const Outcome alone = play_on(job("kp_chain.so"), [&](StandIn& kokkos) {
      const std::int64_t began = stopped_time();
      scenario(kokkos);
      mock().synchronize();
      std::printf("%f", seconds(stopped_time() - began));
    });
    return std::stod(alone.out);
  }

  static std::set<std::string> causes_in(const Outcome& run) {
    std::set<std::string> ids;
    const Json report = json_report(as_if_quiet(run));
    for (const Json& it : report["findings"]) ids.insert(it["id"]);
    return ids;
  }
};

TEST_F(WithoutCupti, TheFencesOwnTimeIsTakenOut) {
  for (const double latency : {3.0, 5.0}) {
    const Json report = json_report(play_on(fencing(), small_problem, latency));
    EXPECT_EQ(kernel_in(report, "short")["calls"], 30'000);
    EXPECT_NEAR(kernel_in(report, "short")["device_time"], 30'000 * 1.7e-6, 30'000 * 1e-6);
    EXPECT_NEAR(kernel_in(report, "top")["device_time"], 3000 * 9e-6, 3000 * 1e-6);
    EXPECT_GT(kernel_in(report, "short")["device_margin"], 30'000 * 0.7e-6);
  }
  for (const double latency : {3.0, 12.0}) {
    const Json report = json_report(play_on(fencing(), large_problem, latency));
    EXPECT_NEAR(kernel_in(report, "first")["device_time"], 5000 * 40e-6, 5000 * 1.5e-6) << latency;
  }
}

TEST_F(WithoutCupti, TheBudgetHoldsAndTheStatedCostIsTheTrueOne) {
  const Scenario overlapping = [](StandIn& kokkos) {
    for (int step = 0; step < 3000; ++step) {
      launch(kokkos, {"long", 2000});
      launch(kokkos, {"short", 2});
      pass(2);  // The host works meanwhile, which a fence of ours prevents.
      wait(kokkos);
    }
  };
  const Scenario longer = [](StandIn& kokkos) {
    for (int i = 0; i < 10; ++i) small_problem(kokkos);
  };
  for (const Scenario& scenario : {longer, Scenario(large_problem), overlapping}) {
    const double alone = length_of(scenario);
    const Json report = json_report(play_on(fencing(), scenario));
    const double cost = report["time"].get<double>() - alone;
    EXPECT_LT(cost, 0.02 * alone);
    EXPECT_NEAR(report["account"]["tools"], cost, std::max(cost / 3, 0.002 * alone));
  }
}

TEST_F(WithoutCupti, TheHostsAccountIsMeasuredAndOurWaitsAreNoHostWork) {
  const Outcome run = play_on(fencing(), [](StandIn& kokkos) {
    kokkos.push("loop");
    for (int step = 0; step < 1000; ++step) {
      pass(0.1);
      for (int i = 0; i < 5; ++i) launch(kokkos, {"k", 200});
      wait(kokkos);
    }
    kokkos.pop();
  });
  const Json report = json_report(run);
  EXPECT_NEAR(report["account"]["other"], 0.1, 0.001);
  EXPECT_NEAR(report["account"]["kernels"], 5000 * kLaunch, 0.001);
  EXPECT_NEAR(report["account"]["device_wait"], 0.99, 0.01);
  EXPECT_GT(node_at(report["profile"], {"loop"})["wait_time"], 0.01);
  EXPECT_EQ(node_at(report["profile"], {"loop", "wait"})["calls"], 1000);
  EXPECT_NEAR(report["devices"][0]["busy"], 1, 0.01);
  const Outcome check = Job().run(
      {KP_JSONSCHEMA, "-i", run.files(".kp.json")[0], source_file("docs/kp-profile.schema.json")});
  EXPECT_EQ(check.status, 0) << check.err;
}

TEST_F(WithoutCupti, RegionsAreNotFenced) {
  play_on(fencing(), [](StandIn& kokkos) {
    launch(kokkos, {"k"});
    const int before = StandIn::fences();
    host_work(kokkos, "region", 1);
    require(StandIn::fences() == before, "no fence");
  });
}

TEST_F(WithoutCupti, TheFindingsAreThoseOfCuptiWithAndWithoutABudget) {
  const Scenario serial_part = [](StandIn& kokkos) {
    for (int step = 0; step < 6000; ++step) {
      host_work(kokkos, "boundary", 0.05);
      launch(kokkos, {"k", 200});
      wait(kokkos);
    }
  };
  using Ids = std::set<std::string>;
  for (const auto& [scenario, expected] : {std::pair{Scenario(small_problem), Ids{"short-kernels"}},
                                           {large_problem, {}},
                                           {serial_part, {"outside-kokkos"}}}) {
    for (const Job& chosen : {job(), job().set("KOKKOS_TOOLS_OVERHEAD", "2%"), fencing()}) {
      Ids found = causes_in(play_on(chosen, scenario));
      if (expected == Ids{"short-kernels"}) found.erase("fences"), found.erase("outside-kokkos");
      EXPECT_EQ(found, expected);
    }
  }
  EXPECT_THAT(text_report(play_on(fencing(), large_problem)),
              ContainsRegex("page-ping-pong, few-blocks.*timed by fences"));
}

TEST_F(WithoutCupti, PhasesAreFollowed) {
  const Outcome run = play_on(fencing(), [](StandIn& kokkos) {
    for (const auto& [count, microseconds] : {std::pair{40'000, 50}, {2000, 1000}, {40'000, 50}})
      repeat(kokkos, count, {"k", static_cast<double>(microseconds)});
  });
  EXPECT_EQ(kernel_in(json_report(run), "k")["calls"], 82'000);
  EXPECT_NEAR(kernel_in(json_report(run), "k")["device_time"], 6, 0.18);
}

TEST_F(WithoutCupti, AKernelThatHangsInOurFenceIsReported) {
  const Outcome run = fencing().set("KOKKOS_TOOLS_SIGNALS", "on").play([](StandIn& kokkos) {
    const std::uint64_t id = kokkos.begin("stuck", Kind::parallel_for, kCuda);
    kokkos.during_fence = [] { std::raise(SIGTERM); };
    kokkos.end(id);
  });
  EXPECT_EQ(run.status, 128 + SIGTERM);
  EXPECT_EQ(node_at(profile_of(run), {"stuck"})["unfinished"], 1);
}

}  // namespace
}  // namespace kp::test
