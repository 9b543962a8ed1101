// That a finding names the cause, and claims no more than its cure would save.
#include <csignal>

#include "kp/support.hpp"

namespace kp::test {
namespace {

Json report_of(const Scenario& scenario) { return json_report(profiler(Folder()).play(scenario)); }

Json report_of_real(const std::string& behaviour) {
  return json_report(profiler(Folder()).run({test_file("misbehaving"), behaviour}));
}

TEST(Stakes, TheGpusIdleTimeIsChargedToWhatTheHostWasThenIn) {
  for (const bool has_region : {true, false}) {
    const Outcome run =
        PretendGpu::job(Folder()).play([&](StandIn& kokkos) { fenced_stages(kokkos, has_region); });
    const Json profile = profile_of(run);
    EXPECT_NEAR(node_at(profile, {"loop", "stage"})["device_idle"], 0.030, 1e-6);
    EXPECT_NEAR(node_at(profile, {"loop", "Kokkos::fence: Unnamed Global Fence"})["device_idle"],
                0.040, 1e-6);
    const Json report = json_report(run);
    ASSERT_THAT(report["findings"], SizeIs(1));
    EXPECT_NEAR(finding(report, "host-setup")["seconds"], 0.650, 1e-4);

    const Folder old;
    old.write("old.kp.json", as_first_release(run.file(".kp.json")));
    const Json from_old = json_report(old)["findings"];
    ASSERT_THAT(from_old, SizeIs(1));
    EXPECT_EQ(from_old[0]["id"], has_region ? "host-setup" : "outside-kokkos");
    EXPECT_NEAR(from_old[0]["seconds"], 0.650, 1e-4);
  }
}

TEST(Stakes, FencesOnAGpuCostTheBubbleAfterEach) {
  const auto stages = [](bool is_fenced) {
    return PretendGpu::job(Folder()).play([=](StandIn& kokkos) {
      PretendGpu gpu(kokkos);
      kokkos.push("loop");
      for (int stage = 0; stage < 100; ++stage) {
        gpu.kernel("stage", 0.3, 1);
        if (is_fenced || stage == 99) gpu.fence(0.4);
      }
      kokkos.pop();
    });
  };
  const Outcome run = stages(true);
  const Json fenced = json_report(run);
  const Json cured = json_report(stages(false));
  EXPECT_THAT(cured["findings"], IsEmpty());
  EXPECT_NEAR(finding(fenced, "fences")["seconds"],
              fenced["time"].get<double>() - cured["time"].get<double>(), 0.001);

  const Folder old;
  old.write("old.kp.json", as_first_release(run.file(".kp.json")));
  const Json bounded = finding(json_report(old), "fences");
  EXPECT_NEAR(bounded["seconds"], 0.070, 1e-6);  // The loop's host time less its device time.
  EXPECT_THAT(bounded["stake"], StartsWith("at most"));
}

TEST(Stakes, IdleTimeStaysRightWhenTheLogsOverflow) {
  const Json profile = profile_of(PretendGpu::job(Folder()).play([](StandIn& kokkos) {
    PretendGpu gpu(kokkos);
    for (int step = 0; step < 70000; ++step) {
      gpu.kernel("k", 0.001, 0.004);
      gpu.fence(0.002);
    }
    for (int step = 0; step < 50000; ++step) host_work(kokkos, "no launch", 0.01);
  }));
  EXPECT_NEAR(node_at(profile, {"k"})["device_idle"], 0.070, 1e-4);
  EXPECT_NEAR(node_at(profile, {"Kokkos::fence: Unnamed Global Fence"})["device_idle"], 0.140,
              1e-4);
  EXPECT_NEAR(node_at(profile, {"no launch"})["device_idle"], 0.5, 1e-4);
}

TEST(Stakes, ImbalanceBlamesTheRankThatWorksAndNotTheOneThatWaits) {
  for (const bool works_in_a_kernel : {true, false}) {
    const Json report = json_report(on_ranks(2, [&](StandIn& kokkos, int rank) {
      for (int step = 0; step < 20; ++step) {
        works_in_a_kernel ? kokkos.kernel("react", 10 + 50 * rank)
                          : host_work(kokkos, "react", 10 + 50 * rank);
        host_work(kokkos, "residual", rank == 0 ? 50.1 : 0.1);
      }
    }));
    const Json found = report["findings"][0];
    EXPECT_EQ(found["id"], "imbalance");
    EXPECT_NEAR(found["seconds"], 0.5, 1e-9);
    ASSERT_THAT(found["places"], SizeIs(1));
    EXPECT_EQ(found["places"][0]["path"], "react");
    EXPECT_THAT(found["evidence"], HasSubstr("on rank 1"));
    EXPECT_THAT(report["findings"].dump(), Not(HasSubstr("residual")));
  }
}

TEST(Stakes, WhereWorkAndWaitLookAlikeNoRankIsBlamed) {
  const Json report = json_report(on_ranks(2, [](StandIn& kokkos, int rank) {
    host_work(kokkos, "a", rank == 0 ? 500 : 100);
    host_work(kokkos, "b", rank == 0 ? 100 : 500);
  }));
  EXPECT_EQ(finding(report, "imbalance"), nullptr);
  EXPECT_THAT(item_with(report["remarks"], "id", "uneven-ranks")["places"], SizeIs(2));
}

TEST(Stakes, NoRankIsBlamedForTheToolsOwnTime) {
  const auto imbalance_with = [](const std::array<double, 2>& tool_times) {
    const Folder run = on_ranks(2, [](StandIn& kokkos, int rank) {
      host_work(kokkos, "start", rank == 0 ? 190 : 100);
      host_work(kokkos, "solve", 400);
    });
    const Folder changed = edited(run, [&](Json& profile) {
      profile["nodes"][1]["tool_time"] = tool_times.at(profile["ranks"][0]["rank"]);
    });
    return finding(json_report(changed), "imbalance");
  };
  EXPECT_EQ(imbalance_with({0.180, 0.090}), nullptr);
  EXPECT_NEAR(imbalance_with({0.001, 0.001})["seconds"], 0.045, 1e-4);
}

TEST(Stakes, ShortKernelsClaimNoMoreThanTheirRegionTook) {
  const Json report = report_of([](StandIn& kokkos) {
    kokkos.push("cells");
    for (int i = 0; i < 50000; ++i) {
      pass(0.0001);
      kokkos.kernel(i % 2 == 0 ? "even" : "odd", 0.001, Kind::parallel_for, kOpenMp);
    }
    kokkos.pop();
  });
  ASSERT_THAT(report["findings"], SizeIs(1));
  const Json found = finding(report, "short-kernels");
  EXPECT_THAT(found["seconds"].get<double>(), AllOf(Ge(0.0549), Le(0.055)));
  EXPECT_THAT(found["places"], SizeIs(2));
}

TEST(Stakes, NoSecondIsClaimedTwice) {
  const Json report = report_of([](StandIn& kokkos) {
    for (int step = 0; step < 2000; ++step) {
      pass(0.02);
      kokkos.allocate("work", 0x100, kMiB);
      kokkos.kernel("Kokkos::View::initialization [work]", 0.003, Kind::parallel_for, kOpenMp);
      kokkos.begin_copy("work", "Host", "source", "Host", kMiB);
      kokkos.kernel("copying", 0.003, Kind::parallel_for, kOpenMp);
      kokkos.raw.end_deep_copy();
      kokkos.free("work", 0x100, kMiB);
    }
  });
  double claimed = 0;
  for (const Json& found : report["findings"]) claimed += found["seconds"].get<double>();
  EXPECT_THAT(report["findings"], SizeIs(Ge(2)));
  EXPECT_LE(claimed, report["time"].get<double>() + 1e-9);
  EXPECT_EQ(finding(report, "short-kernels"), nullptr);
}

TEST(Stakes, AJobStoppedInADeadlockGetsNoAdvice) {
  const Folder folder;
  for (int rank = 0; rank < 2; ++rank) {
    const RunningJob job = as_rank(profiler(folder), rank, 2)
                               .set("KOKKOS_TOOLS_SIGNALS", "1")
                               .start([&](StandIn& kokkos) {
                                 for (int step = 0; step < 20; ++step)
                                   kokkos.kernel("fence", 0.001, Kind::fence);
                                 if (rank == 0) kokkos.push("barrier");
                                 if (rank == 1) kokkos.begin("fence", Kind::fence);
                                 pass(5000);
                                 wait_to_be_killed();
                               });
    job.wait_for_output("waiting");
    kill(job.pid(), SIGTERM);
    job.finish();
  }
  EXPECT_THAT(text_report(folder),
              AllOf(HasSubstr("Findings: none"),
                    HasSubstr(R"(stopped by a signal in "fence" and "barrier")"),
                    Not(HasSubstr("Remarks"))));
}

TEST(Stakes, FinalizeUnderPauseToolsIsAllowedFor) {
  EXPECT_TRUE(warns_once(profiler(Folder()).run({test_file("misbehaving"), "finalize-paused"}),
                         {"pause_tools"}));
}

TEST(Stakes, BuffersThatBackEndsFreeLateAreKokkossOwn) {
  const Json report = report_of([](StandIn& kokkos) {
    kokkos.allocate("Kokkos::UniqueToken<Cuda>::m_locks", 0x100, 2 * kMiB, "Cuda");
    kokkos.allocate("Kokkos::CudaSpace::TeamScratchMemory", 0x200, 2 * kMiB, "Cuda");
  });
  EXPECT_THAT(report["leaks"], IsEmpty());
  EXPECT_THAT(report["findings"], IsEmpty());
}

TEST(Stakes, ALeakedViewGetsAdviceAboutViews) {
  EXPECT_THAT(item_with(report_of_real("leak")["remarks"], "id", "leak")["cure"],
              AllOf(HasSubstr("View go out of scope"), Not(HasSubstr("kokkos_malloc"))));
}

TEST(Stakes, WhatSavesNothingIsARemarkAndClaimsNoTime) {
  const Json report = report_of([](StandIn& kokkos) {
    kokkos.allocate("small", 0x100, 192);
    kokkos.kernel("app::Update/app::TagMove<3, 0>", 800);
  });
  EXPECT_THAT(report["findings"], IsEmpty());
  ASSERT_THAT(report["remarks"], SizeIs(2));
  for (const Json& remark : report["remarks"]) EXPECT_EQ(remark["seconds"], 0);
}

TEST(Stakes, ASlowToolIsChargedToTheTools) {
  for (const std::string& tools :
       {"kp_space_time_stack.so;" + test_file("libslow_tool.so"),
        "kp_chain.so;" + test_file("libslow_tool.so") + ";kp_space_time_stack.so"}) {
    const Json report = json_report(profiler(Folder(), tools).play([](StandIn& kokkos) {
      kokkos.push("loop");
      for (int i = 0; i < 100; ++i) kokkos.kernel("k", 1);
      kokkos.pop();
    }));
    EXPECT_THAT(report["findings"], IsEmpty());
    EXPECT_NEAR(report["account"]["tools"], 0.5, 1e-9);
    EXPECT_NEAR(report["account"]["kernels"], 0.1, 1e-9);
    EXPECT_NEAR(report["account"]["other"], 0, 1e-9);
  }
}

TEST(Stakes, ARegionThatIsLargeOnOneRankOnlyIsListed) {
  const std::string text = text_report(on_ranks(8, [](StandIn& kokkos, int rank) {
    for (int region = 0; region < 40; ++region)
      host_work(kokkos, formatted("common {}", region), 20);
    if (rank == 7) host_work(kokkos, "output", 100);
  }));
  EXPECT_THAT(text, AllOf(ContainsRegex("100 ms +7 +output \\[region\\]"),
                          ContainsRegex("220 ms [^\n]* \\(11 more\\)")));
}

}  // namespace
}  // namespace kp::test
