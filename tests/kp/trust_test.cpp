// That a report says first whether the run had its cores, and claims nothing that this explains.
#include <sched.h>

#include <random>

#include "kp/outputs.hpp"

namespace kp::test {
namespace {

Folder without_core(const Folder& run, const std::vector<double>& seconds_by_rank) {
  return edited(run, [&](Json& profile) {
    Json& rank = profile["ranks"][0];
    rank["time_without_core"] = seconds_by_rank.at(rank["rank"]);
  });
}

std::vector<std::string> ids_in(const Json& list) {
  std::vector<std::string> ids;
  for (const Json& item : list) ids.push_back(item["id"]);
  return ids;
}

Folder with_one_slower_rank() {
  return on_ranks(2, [](StandIn& kokkos, int rank) {
    for (int step = 0; step < 100; ++step) kokkos.kernel("work", rank == 1 ? 13 : 10);
  });
}

TEST(Trust, TimeWithoutACoreIsSaidFirstAndWhatItExplainsIsWithheld) {
  const Folder busy = without_core(with_one_slower_rank(), {0.1, 0.65});
  EXPECT_THAT(lines(text_report(busy)).at(1),
              HasSubstr("Do not trust these times: rank 1 had no core for 50.0% of the run"));
  const Json report = json_report(busy);
  EXPECT_THAT(report["notes"][0], StartsWith("Do not trust"));
  EXPECT_EQ(report["time_without_core"], 0.65);
  EXPECT_THAT(report["findings"], IsEmpty());
  EXPECT_THAT(report["remarks"], IsEmpty());
  EXPECT_THAT(item_with(report["unjudged"], "id", "imbalance")["why"], HasSubstr("without a core"));
}

TEST(Trust, AnImbalanceStandsWhereThatTimeIsTooShortToExplainIt) {
  const Folder quiet = without_core(with_one_slower_rank(), {0.01, 0.02});
  EXPECT_NEAR(finding(json_report(quiet), "imbalance")["seconds"], 0.15, 1e-9);
  EXPECT_THAT(text_report(quiet), Not(HasSubstr("Do not trust")));
}

TEST(Trust, ARankWhoseCoreWasSlowerIsNoImbalance) {
  const auto with_pace_of_rank_1 = [run = with_one_slower_rank()](double pace, double best) {
    return json_report(edited(run, [=](Json& profile) {
      Json& rank = profile["ranks"][0];
      rank["core_pace"] = rank["rank"] == 1 ? pace : 1e-6;
      rank["best_core_pace"] = rank["rank"] == 1 ? best : 1e-6;
    }));
  };
  const Json slow = with_pace_of_rank_1(1.3e-6, 1.3e-6);
  EXPECT_THAT(slow["findings"], IsEmpty());
  EXPECT_THAT(ids_in(slow["remarks"]), ElementsAre("slow-core"));
  EXPECT_THAT(slow["remarks"][0]["evidence"],
              AllOf(StartsWith("On rank 1,"), HasSubstr("13.0% longer")));
  EXPECT_NEAR(finding(with_pace_of_rank_1(1e-6, 1e-6), "imbalance")["seconds"], 0.15, 1e-9);
  // Its core explains only a part, and its calls were as slow while its core was not.
  EXPECT_NEAR(finding(with_pace_of_rank_1(1.1e-6, 1e-6), "imbalance")["seconds"],
              0.15 - 1.3 * (1 - 1.05 / 1.1), 1e-9);
  EXPECT_THAT(with_pace_of_rank_1(1.1e-6, 1.3e-6)["findings"], IsEmpty());
  EXPECT_THAT(with_pace_of_rank_1(1.3e-6, 1e-6)["findings"], IsEmpty());
}

TEST(Trust, EachRankTimesItsCore) {
  const Outcome run = as_rank(profiler(Folder()), 1, 2).with_real_clock().play([](StandIn& kokkos) {
    kokkos.kernel("work");
  });
  EXPECT_GT(profile_of(run)["ranks"][0].at("core_pace"), 0);
}

TEST(Trust, OnABusyNodeADriftIsBlamedOnTheKernelWhoseQuickestCallsGrow) {
  const Folder run = profiler(Folder()).play([](StandIn& kokkos) {
    for (int step = 0; step < 2000; ++step) {
      kokkos.push("step");
      kokkos.kernel("flat", step % 3 == 0 && step > 1000 ? 13 : 1);
      kokkos.kernel("planted", 1 + step * 0.001);
      kokkos.pop();
    }
  });
  const Json found = finding(json_report(without_core(run, {4})), "drift");
  EXPECT_EQ(found.at("places").at(0)["path"], "step / planted");
}

TEST(Trust, CallsThatOutlastATurnOnTheCoreMustGrowByMoreThanTheLoad) {
  const auto found_with = [](double last_ms) {
    const Folder run = profiler(Folder()).play([=](StandIn& kokkos) {
      for (int step = 0; step < 100; ++step) kokkos.kernel("work", 20 + (last_ms - 20) * step / 99);
    });
    const double half_of_the_run = (20 + last_ms) / 40;
    return ids_in(json_report(without_core(run, {half_of_the_run}))["findings"]);
  };
  EXPECT_THAT(found_with(35), IsEmpty());
  EXPECT_THAT(found_with(120), ElementsAre("drift"));
}

TEST(Trust, AWaitThatGrowsWhileACoreIsSlowIsNoDrift) {
  const auto report_with = [](double least_at_last) {
    const Folder run = on_ranks(2, [=](StandIn& kokkos, int rank) {
      for (int step = 0; step < 900; ++step) {
        const double lag = step < 500 ? 0.2 : 1.5;
        kokkos.kernel("work", rank == 1 ? 2 + lag : 2);
        kokkos.push("MPI_Allreduce");
        pass(0.01 + least_at_last * step / 900 + (rank == 0 ? lag : 0));
        kokkos.pop();
      }
    });
    return json_report(edited(run, [](Json& profile) {
      for (Json& it : profile["nodes"]) {
        if (it["name"] == "MPI_Allreduce") it["kind"] = "call";
      }
      for (Json& it : profile["coverage"]) {
        if (it["key"] == "mpi_calls") it["basis"] = "measured";
      }
    }));
  };
  EXPECT_THAT(ids_in(report_with(0)["findings"]), Not(Contains("drift")));
  EXPECT_THAT(finding(report_with(1), "drift")["evidence"], HasSubstr("MPI_Allreduce"));
}

Json report_with_cpus(const std::vector<std::vector<int>>& by_rank, int host_cpus) {
  const Folder run = on_ranks(2, [](StandIn& kokkos, int /*rank*/) {
    for (int step = 0; step < 100; ++step) kokkos.kernel("work", 10);
  });
  return json_report(edited(run, [&](Json& profile) {
    Json& rank = profile["ranks"][0];
    rank.update(
        {{"cpus", by_rank.at(rank["rank"])}, {"host_cpus", host_cpus}, {"time_without_core", 0.5}});
    for (Json& it : profile["coverage"]) {
      if (it["key"] == "affinity") it["basis"] = "measured";
    }
  }));
}

TEST(Trust, RanksOnOneCoreAreFoundWithoutSamplesAndTheLauncherIsTheCure) {
  const Json report = report_with_cpus({{0}, {0}}, 8);
  const Json found = finding(report, "crowded-cores");
  EXPECT_NEAR(found["seconds"], 0.5, 1e-9);
  EXPECT_THAT(found["evidence"], HasSubstr("of ranks 0-1 may run only on processor 0"));
  EXPECT_THAT(found["cure"], AllOf(HasSubstr("--bind-to core"), HasSubstr("unset OMP_PROC_BIND")));
  EXPECT_THAT(report["notes"][0], HasSubstr("own threads share"));

  EXPECT_THAT(finding(report_with_cpus({{0}, {0}}, 1), "crowded-cores")["cure"],
              HasSubstr("fewer processors"));
  EXPECT_THAT(report_with_cpus({{0}, {1}}, 8)["findings"], IsEmpty());
  EXPECT_THAT(report_with_cpus({{0, 1}, {0, 1}}, 8)["findings"], IsEmpty());
}

TEST(Trust, TheProfileHasTheProcessorsThatTheThreadsMayRunOn) {
  const int cpu = sched_getcpu();
  const Json profile = profile_of(profiler(Folder()).play([&](StandIn& kokkos) {
    cpu_set_t only{};
    CPU_SET(cpu, &only);
    require(sched_setaffinity(0, sizeof(only), &only) == 0, "the thread can be bound");
    kokkos.kernel("work");
  }));
  EXPECT_EQ(profile["ranks"][0]["cpus"], Json::array({cpu}));
  EXPECT_GE(profile["ranks"][0]["host_cpus"], 1);
}

/// All that the findings and remarks claim, without their words.
Json claims_of(const Folder& run) {
  const Json report = json_report(run);
  Json claims;
  for (const char* list : {"findings", "remarks"}) {
    for (const Json& found : report[list]) {
      for (const Json& place : found["places"])
        claims.push_back(
            {list, found["id"], place["node"], std::round(1e6 * place["seconds"].get<double>())});
    }
  }
  return claims;
}

TEST(Trust, RenamingRegionsChangesNoFinding) {
  std::vector<std::string> names{"friction",      "damping",   "wait",      "halo exchange",
                                 "MPI_Allreduce", "io: write", "comm sync", "set-up",
                                 "Kokkos graph",  "step 7"};
  std::mt19937 random(26);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases each time.
  std::set<std::string> seen;
  for (int round = 0; round < 12; ++round) {
    std::array<std::array<double, 2>, 3> milliseconds{};
    for (auto& region : milliseconds)
      region = {0.1 + static_cast<double>(random() % 3) * 7.3,
                0.1 + static_cast<double>(random() % 3) * 11.9};
    const double growth = static_cast<double>(random() % 2);
    const auto run_named = [&] {
      std::shuffle(names.begin(), names.end(), random);
      return on_ranks(2, [&](StandIn& kokkos, int rank) {
        host_work(kokkos, names[3], 750);
        for (int step = 0; step < 30; ++step) {
          for (std::size_t i = 0; i < milliseconds.size(); ++i)
            host_work(kokkos, names[i], milliseconds.at(i).at(rank) + (i == 0 ? growth * step : 0));
          kokkos.kernel("work", 5);
        }
      });
    };
    const Folder first = run_named();
    EXPECT_EQ(claims_of(first), claims_of(run_named())) << "round " << round;
    for (const std::string& id : ids_in(json_report(first)["findings"])) seen.insert(id);
  }
  EXPECT_THAT(seen, IsSupersetOf({"imbalance", "outside-kokkos", "drift"}));
}

}  // namespace
}  // namespace kp::test
