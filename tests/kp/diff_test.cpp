#include "kp/support.hpp"

namespace kp::test {
namespace {

struct Variant {
  double kernel_ms = 2;
  double noise_ms = 0;  // Added to every other call, as a busy machine would.
  double tiny_ms = 0.1;
  std::uint64_t copied = 8 * kMiB;
  std::uint64_t allocated = 64 * kMiB;
  int calls = 100;
  const char* last_kernel = "finish";
};

template <class Change>
Folder run_variant(Change change, const Folder& folder = Folder()) {
  Variant variant;
  change(variant);
  Job("kp_space_time_stack.so").with_profile().in(folder).play([&](StandIn& kokkos) {
    kokkos.push("solve");
    kokkos.allocate("v", 0x100, variant.allocated);
    for (int i = 0; i < variant.calls; ++i)
      kokkos.kernel("sweep", variant.kernel_ms + i % 2 * variant.noise_ms);
    for (int i = 0; i < 100; ++i) kokkos.kernel("steady", 8);
    kokkos.kernel("tiny", variant.tiny_ms);
    kokkos.copy("a", "Host", "b", "Host", variant.copied);
    kokkos.kernel(variant.last_kernel);
    kokkos.pop();
  });
  return folder;
}

Outcome kp_diff(const Folder& before, const Folder& after, const char* limit = "10%") {
  return Job().run({program("kp"), "diff", before.path(), after.path(), "--fail-above", limit});
}

Folder baseline() {
  return run_variant([](Variant&) {});
}

TEST(KpDiff, FlagsAKernelMadeAFifthSlower) {
  const Folder slower = run_variant([](Variant& it) { it.kernel_ms = 2.4; });
  const Outcome run = kp_diff(baseline(), slower);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(
      run.out,
      ContainsRegex("Totals\n[^\n]*\n +1.00 s +1.04 s +\\+4.0% +whole run(.|\n)*Regressions"));
  EXPECT_THAT(lines_with(run.out.substr(run.out.find("Regressions")), "+"),
              ElementsAre(ContainsRegex("time +200 ms +240 ms +\\+20.0% +solve / sweep")));
  EXPECT_EQ(kp_diff(baseline(), slower, "25").status, 0);
  EXPECT_EQ(kp_diff(slower, baseline()).status, 0);
}

TEST(KpDiff, HoldsNoLaunchAgainstAKernelsWork) {
  const Folder launched = PretendGpu::job(Folder()).play([](StandIn& kokkos) {
    PretendGpu gpu(kokkos);
    for (int step = 0; step < 100; ++step) gpu.kernel("stage", 0.1, 10);
    gpu.fence();
  });
  const auto worked = [](double milliseconds) {
    return profiler(Folder()).play([=](StandIn& kokkos) {
      for (int step = 0; step < 100; ++step) kokkos.kernel("stage", milliseconds);
    });
  };
  const Outcome as_quick = kp_diff(launched, worked(10));
  EXPECT_EQ(as_quick.status, 0) << as_quick.out;
  EXPECT_THAT(as_quick.out, HasSubstr("Only the whole run's time is judged"));
  const Outcome slower = kp_diff(launched, worked(13));
  EXPECT_EQ(slower.status, 1);
  EXPECT_THAT(slower.out, ContainsRegex("Regressions[^(]*\\(whole run\\)"));
}

TEST(KpDiff, NoiseAndTinyNodesDoNotTripIt) {
  EXPECT_EQ(kp_diff(baseline(), run_variant([](Variant& it) {
                      it.noise_ms = 2;
                      it.tiny_ms = 1;
                    }))
                .status,
            0);
  // Of several runs on one side, one slow one is noise too.
  EXPECT_EQ(
      kp_diff(baseline(), run_variant([](Variant& it) { it.kernel_ms = 9; }, baseline())).status,
      0);
}

TEST(KpDiff, ShowsCallsBytesMemoryAndWhatIsNewOrGone) {
  const Outcome run = kp_diff(baseline(), run_variant([](Variant& it) {
                                it = {2, 0, 0.1, 16 * kMiB, 96 * kMiB, 150, "other"};
                              }));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out,
              AllOf(ContainsRegex("time +200 ms +300 ms"),
                    ContainsRegex("bytes copied +8.00 MiB +16.0 MiB"),
                    ContainsRegex("peak memory +64.0 MiB +96.0 MiB +\\+50.0% +Host"),
                    ContainsRegex("calls +100 +150"), ContainsRegex("new [^\n]*solve / other"),
                    ContainsRegex("gone [^\n]*solve / finish")));
}

Folder runs_of(const std::vector<double>& kernel_ms) {
  Folder folder;
  for (const double time : kernel_ms)
    run_variant([&](Variant& it) { it.kernel_ms = time; }, folder);
  return folder;
}

TEST(KpDiff, SeveralRunsAreJudgedByTheirSpreadAndNotByTheFastestCall) {
  const auto multigrid = [](double finest_ms) {
    Folder folder;
    for (const double jitter : {1.0, 1.02, 0.99}) {
      profiler(folder).play([&](StandIn& kokkos) {
        for (int cycle = 0; cycle < 20; ++cycle) {
          for (const double level : {finest_ms, 2.0, 0.5}) kokkos.kernel("smooth", level * jitter);
        }
      });
    }
    return folder;
  };
  const Outcome run = kp_diff(multigrid(8), multigrid(15.5));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, ContainsRegex("time +210 ms +360 ms [^\n]* smooth"));
}

TEST(KpDiff, NoisyRunsAreTooNoisyToJudgeAndMoreRunsSettleIt) {
  for (const std::vector<double>& after :
       {std::vector{2.4, 3.0, 3.9}, std::vector{3.1, 2.0, 2.6}}) {
    const Outcome run = kp_diff(runs_of({2.0, 2.6, 3.1}), runs_of(after));
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.out,
                AllOf(ContainsRegex("Too noisy to judge: about [0-9]+ more runs"),
                      ContainsRegex("1[15]0 ms +solve / sweep"), Not(HasSubstr("No regression"))));
  }
  const std::vector before{2.0, 2.2, 2.6};
  const std::vector after{2.5, 3.2, 3.4};
  const std::string verdict =
      lines_with(kp_diff(runs_of(before), runs_of(after)).out, "Too noisy").at(0);
  const auto continued = [&](std::vector<double> times) {
    for (int more = 0; more < std::stoi(split(verdict, " ").at(5)); ++more)
      times.push_back(times[more % 3]);
    return runs_of(times);
  };
  EXPECT_EQ(kp_diff(continued(before), continued(after)).status, 1);
  EXPECT_THAT(kp_diff(runs_of({2, 2.02, 2.01}), runs_of({2.03, 2, 2.01})).out,
              HasSubstr("No regression"));
}

TEST(KpDiff, TimeWithoutACoreIsNoRegression) {
  Json profile = Json::parse(runs_of({3}).file(".kp.json"));
  profile["ranks"][0]["time_without_core"] = 0.15;
  const Folder busy;
  busy.write("busy.kp.json", profile.dump());
  const Outcome run = kp_diff(baseline(), busy);
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, AllOf(HasSubstr("Too noisy"), HasSubstr("The machine was busy")));
}

TEST(KpDiff, AScriptsProgramsAreComparedEachWithItself) {
  const auto script = [](const std::vector<double>& cases) {
    Folder folder;
    for (const double time : cases)
      profiler(folder).set("KOKKOS_TOOLS_RUN_ID", folder.path()).play([&](StandIn& kokkos) {
        kokkos.kernel("k", time);
      });
    return folder;
  };
  const Outcome run = kp_diff(script({10, 100}), script({10, 1000, 50}));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("Of 2 programs compared, 1 regressed, 1 did not"),
                             HasSubstr("Only after")));
}

TEST(KpDiff, SaysHowTheSidesDifferAndLeavesOutKokkossOwnFences) {
  const auto with_fences = [](int ranks, int fences) {
    return on_ranks(ranks, [=](StandIn& kokkos, int) {
      for (int i = 0; i < fences; ++i) {
        for (const char* label :
             {"HostSpace::impl_deallocate before free", "Kokkos::View::initialization", "mine"})
          kokkos.kernel(label, 0.001, Kind::fence);
      }
    });
  };
  EXPECT_THAT(kp_diff(with_fences(4, 10), with_fences(2, 20)).out,
              AllOf(HasSubstr("differ in ranks: 4 before, 2 after"), Not(HasSubstr("timed")),
                    ContainsRegex("calls +10 +20 [^\n]* mine"), Not(HasSubstr("HostSpace")),
                    Not(HasSubstr("Kokkos::View"))));
}

TEST(KpDiff, ProfilesOfTheFirstReleaseCompareWithNewOnes) {
  const Folder old;
  old.write("old.kp.json", as_first_release(baseline().file(".kp.json")));
  EXPECT_THAT(kp_diff(old, baseline()).out, HasSubstr("No regression"));
  EXPECT_EQ(kp_diff(old, runs_of({2.4})).status, 1);
}

TEST(KpDiff, BadUseIsStatusTwo) {
  EXPECT_EQ(kp_diff(baseline(), Folder()).status, 2);
  for (const char* limit : {"ten", "2,5%", "0.1"}) {
    const Outcome run = kp_diff(baseline(), baseline(), limit);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(limit));
  }
}

}  // namespace
}  // namespace kp::test
