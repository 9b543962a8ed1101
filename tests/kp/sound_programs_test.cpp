// What a report says, and leaves unsaid, of programs that are easily misread.
#include <sys/mman.h>

#include "kp/outputs.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp::test {
namespace {

Folder run_of(const Scenario& scenario) { return profiler(Folder()).play(scenario); }

std::vector<std::string> found_in(const Scenario& scenario, const char* list = "findings") {
  const Json report = json_report(run_of(scenario));
  std::vector<std::string> ids;
  for (const Json& item : report[list]) ids.push_back(item["id"]);
  return ids;
}

TEST(SoundPrograms, TheTimeAfterAGraphsFenceIsInTheGraph) {
  const Folder run = run_of([](StandIn& kokkos) {
    pass(10);
    for (int step = 0; step < 200; ++step) {
      kokkos.kernel(std::string(kGraphFence), 0, Kind::fence);
      pass(5);
    }
  });
  const Json report = json_report(run);
  const Json graph = item_with(report["kernels"], "name", "Kokkos graph");
  EXPECT_EQ(graph["calls"], 200);
  EXPECT_EQ(graph["estimated"], true);
  EXPECT_NEAR(report["account"]["kernels"], 1, 1e-9);
  EXPECT_NEAR(report["account"]["other"], 0.01, 1e-9);
  EXPECT_THAT(report["findings"], IsEmpty());
}

TEST(SoundPrograms, FencesAndTheFillingOfViewsAreNoMainLoop) {
  const Json report = json_report(run_of([](StandIn& kokkos) {
    pass(2000);
    for (int view = 0; view < 12; ++view) {
      kokkos.kernel("Kokkos::View::initialization [a]", 1);
      kokkos.kernel("Kokkos::fence: after filling", 0.01, Kind::fence);
    }
    kokkos.kernel("only", 1);
    pass(2000);
  }));
  EXPECT_THAT(report["findings"].dump() + report["remarks"].dump(), Not(HasSubstr("host-setup")));
}

TEST(SoundPrograms, AShortStretchOfHostCodeIsAFindingOnlyIfItComesAgainAndAgain) {
  const auto steps_with = [](double once, double in_each) {
    return found_in([=](StandIn& kokkos) {
      pass(once);
      for (int step = 0; step < 20; ++step) {
        pass(in_each);
        kokkos.kernel("work", 5);
      }
      pass(once);
    });
  };
  EXPECT_THAT(steps_with(100, 0), IsEmpty());
  EXPECT_THAT(steps_with(0, 5), ElementsAre("outside-kokkos"));
  EXPECT_THAT(steps_with(1000, 0), IsSupersetOf({"host-setup", "outside-kokkos"}));
}

TEST(SoundPrograms, ASweepOverSizesIsNoDrift) {
  const auto found_with = [](const std::vector<double>& milliseconds) {
    return found_in([=](StandIn& kokkos) {
      for (const double each : milliseconds) {
        for (int step = 0; step * each < 400; ++step) kokkos.kernel("work", each);
      }
    });
  };
  EXPECT_THAT(found_with({1, 10, 1, 2, 20, 20}), IsEmpty());
  EXPECT_THAT(found_with({1, 1, 1, 20, 20, 20}), ElementsAre("drift"));
}

TEST(SoundPrograms, NorIsASweepWhoseSmallSizesPassInAMoment) {
  const Scenario sweep = [](StandIn& kokkos) {
    for (const double size : {0.1, 1.0, 10.0, 100.0}) {
      for (const double share : {0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5}) {
        for (int run = 0; run < 100; ++run) kokkos.kernel("gather", size * share);
      }
    }
  };
  EXPECT_THAT(found_in(sweep), IsEmpty());
}

TEST(SoundPrograms, HostTimeThatIsMostlyTheToolsIsNoFinding) {
  const Folder run = run_of([](StandIn& kokkos) {
    for (int step = 0; step < 100; ++step) {
      pass(10);
      kokkos.kernel("work", 5);
    }
  });
  const auto findings_with = [&](double tool_time) {
    return json_report(edited(run, [=](Json& it) { it["nodes"][0]["tool_time"] = tool_time; }))
        .at("findings");
  };
  EXPECT_EQ(findings_with(0.1).at(0)["id"], "outside-kokkos");
  EXPECT_THAT(findings_with(0.7), IsEmpty());
}

TEST(SoundPrograms, ANeighbourThatSlowsEverMoreCallsIsNoDrift) {
  constexpr int kSteps = 3000;
  const auto found_with = [](double (*milliseconds)(int)) {
    return found_in([=](StandIn& kokkos) {
      for (int step = 0; step < kSteps; ++step) kokkos.kernel("work", milliseconds(step));
    });
  };
  // Both go from 1 ms to 1.7 ms in the mean.
  EXPECT_THAT(found_with([](int step) { return step % 16 < 15 * step / kSteps ? 1.8 : 1.0; }),
              IsEmpty());
  EXPECT_THAT(found_with([](int step) { return 1 + 0.7 * step / kSteps; }), ElementsAre("drift"));
}

TEST(SoundPrograms, ALargerProblemIsNoDrift) {
  const auto found_with = [](std::uint64_t later_bytes, int later_steps) {
    return found_in([=](StandIn& kokkos) {
      for (const auto& [bytes, each, steps] :
           {std::tuple(kMiB, 1, 800), std::tuple(later_bytes, 8, later_steps)}) {
        kokkos.allocate("mesh", 0x100, bytes);
        for (int step = 0; step < steps; ++step) kokkos.kernel("work", each);
        kokkos.free("mesh", 0x100, bytes);
      }
    });
  };
  for (const int later_steps : {100, 700}) {
    EXPECT_THAT(found_with(8 * kMiB, later_steps), IsEmpty());
    EXPECT_THAT(found_with(kMiB, later_steps), ElementsAre("drift"));
  }
}

TEST(SoundPrograms, ArraysThatLiveUntilTheEndAreARemark) {
  const Scenario scenario = [](StandIn& kokkos) {
    for (int view = 1; view <= 12; ++view)
      kokkos.allocate(formatted("field {}", char('a' + view)), view << 8, 100 * kMiB);
    kokkos.allocate("", 0x10000, kMiB);
    kokkos.kernel("work", 100);
  };
  EXPECT_THAT(found_in(scenario), IsEmpty());
  EXPECT_THAT(found_in(scenario, "remarks"), ElementsAre("leak"));
}

TEST(SoundPrograms, AViewWithAnEmptyLabelGetsAdviceAboutViews) {
  const Json report =
      json_report(run_of([](StandIn& kokkos) { kokkos.allocate("", 0x100, kMiB); }));
  EXPECT_THAT(item_with(report["remarks"], "id", "leak")["cure"],
              AllOf(HasSubstr("View go out of scope"), Not(HasSubstr("kokkos_malloc"))));
}

TEST(SoundPrograms, OneGrowingViewGetsOneFinding) {
  for (const bool piles_up : {true, false}) {
    const Scenario scenario = [=](StandIn& kokkos) {
      for (std::uint64_t step = 1; step <= 200; ++step) {
        pass(0.5);
        kokkos.allocate("history", step << 8U, (piles_up ? 1 : step) * kMiB);
        if (!piles_up && step > 1) kokkos.free("history", (step - 1) << 8U, 0);
        kokkos.kernel("work", 10);
      }
    };
    EXPECT_THAT(found_in(scenario), ElementsAre("growing-memory"));
    EXPECT_THAT(found_in(scenario, "remarks"), IsEmpty());
  }
}

TEST(SoundPrograms, CopiesInALoopAreNotSaidToBeTheSame) {
  const Json found = finding(json_report(run_of([](StandIn& kokkos) {
                               for (int step = 0; step < 50; ++step)
                                 kokkos.copy("noise", "Host", "fresh", "Host", kMiB, 2);
                             })),
                             "repeated-copy");
  EXPECT_THAT(found["title"], Not(HasSubstr("same")));
  EXPECT_EQ(found["upper_bound"], true);
}

TEST(SoundPrograms, DifferentBlocksOfOneViewAreManySmallCopies) {
  const auto found_with = [](int blocks) {
    return findings_of(run_of([&](StandIn& kokkos) {
      for (int i = 0; i < 13'389; ++i) {
        const std::uintptr_t offset = 4096 * static_cast<std::uintptr_t>(i % blocks);
        kokkos.raw.begin_deep_copy(space("Host"), "mesh", address(0x1000'0000 + offset),
                                   space("Host"), "mesh", address(0x9000'0000 + offset), 4096);
        pass(0.01);
        kokkos.raw.end_deep_copy();
      }
      kokkos.kernel("solve", 500);
    }));
  };
  EXPECT_THAT(found_with(13'389), ElementsAre("small-copies"));
  EXPECT_THAT(found_with(2), ElementsAre("repeated-copy"));
}

TEST(SoundPrograms, AGpusBriefSetUpIsNoFinding) {
  const Outcome run = PretendGpu::job(Folder()).play([](StandIn& kokkos) {
    PretendGpu gpu(kokkos);
    host_work(kokkos, "set-up", 9);
    for (int step = 0; step < 40; ++step) gpu.kernel("step", 0.005, 1);
    gpu.fence();
  });
  EXPECT_THAT(findings_of(run), IsEmpty());
}

TEST(SoundPrograms, AViewThatIsFreedRightAfterItsReplacementIsMadeIsAFinding) {
  const auto found_with = [](const std::function<void(StandIn&)>& between, const char* label) {
    return finding(json_report(run_of([&](StandIn& kokkos) {
                     kokkos.allocate("neighbours", 0x100, 300 * kMiB);
                     kokkos.kernel("build", 10);
                     kokkos.allocate(label, 0x200, 400 * kMiB);
                     kokkos.kernel(formatted("Kokkos::View::initialization [{}]", label), 1);
                     between(kokkos);
                     kokkos.free("neighbours", 0x100, 0);
                     kokkos.kernel("build", 10);
                     kokkos.free(label, 0x200, 0);
                   })),
                   "replaced-view");
  };
  const auto nothing = [](StandIn& /*kokkos*/) {};
  const Json found = found_with(nothing, "neighbours");
  EXPECT_EQ(found.at("bytes"), 300 * kMiB);
  EXPECT_THAT(found["cure"], HasSubstr("Free the old one first"));
  EXPECT_EQ(found_with(nothing, "forces"), nullptr);
  const auto resize = [](StandIn& kokkos) {
    kokkos.copy("neighbours", "Host", "neighbours", "Host", kMiB);
  };
  EXPECT_EQ(found_with(resize, "neighbours"), nullptr);
}

TEST(SoundPrograms, OnlyGrowthThatKokkosDidNotAllocateIsTheProcesss) {
  if (is_emulated()) GTEST_SKIP() << "the emulator's own memory is in the process's size";
  enum class Growth : std::uint8_t { outside, in_views, use_of_a_view };
  const auto found_with = [](Growth growth) {
    return finding(json_report(run_of([=](StandIn& kokkos) {
                     constexpr std::size_t kSteps = 128;
                     const auto map = [](std::size_t bytes) {
                       return static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
                     };
                     char* view = growth == Growth::use_of_a_view ? map(kSteps * kMiB) : nullptr;
                     if (view != nullptr) kokkos.allocate("history", 0x100, kSteps * kMiB);
                     for (std::size_t step = 0; step < kSteps; ++step) {
                       volatile char* more = view != nullptr ? view + step * kMiB : map(kMiB);
                       if (growth == Growth::in_views)
                         kokkos.allocate("step", (step + 1) << 8U, kMiB);
                       for (std::size_t at = 0; at < kMiB; at += 4096) more[at] = 1;
                       kokkos.kernel("work", 10);
                     }
                   })),
                   "growing-process");
  };
  EXPECT_THAT(found_with(Growth::outside).at("bytes").get<double>(),
              AllOf(Ge(110.0 * kMiB), Le(140.0 * kMiB)));
  EXPECT_EQ(found_with(Growth::in_views), nullptr);
  EXPECT_EQ(found_with(Growth::use_of_a_view), nullptr);
}

TEST(SoundPrograms, WithNoFindingTheReportSaysWhereTheTimeIsAndWhatLooksDeeper) {
  const Folder run = run_of([](StandIn& kokkos) {
    for (int step = 0; step < 8; ++step) {
      kokkos.kernel("forces", 64);
      kokkos.kernel("neighbours", 36);
    }
  });
  EXPECT_THAT(text_report(run), AllOf(HasSubstr("the longest, \"forces\", has 64.0%"),
                                      HasSubstr("`kp run --counters`")));
}

TEST(SoundPrograms, ARegionThatLiesInTwoIsNotNamedAfterOne) {
  const Folder run = profiler(Folder()).play([](StandIn& kokkos) {
    for (const auto& [outer, milliseconds] : {std::pair("solve", 1000), {"post", 1}}) {
      kokkos.push(outer);
      host_work(kokkos, "step", milliseconds);
      kokkos.pop();
    }
  });
  EXPECT_THAT(text_report(run), ContainsRegex("100.0% +2 [^\n]*%  step\n"));
}

TEST(SoundPrograms, AChainOfRegionsWithOneTimeIsOneRowAndOnePlot) {
  const Folder run = run_of([](StandIn& kokkos) {
    for (int step = 0; step < 100; ++step) {
      for (const char* name : {"outer", "middle", "inner"}) kokkos.push(name);
      kokkos.kernel("work", 10);
      for (int depth = 0; depth < 3; ++depth) kokkos.pop();
      host_work(kokkos, "apart", 0.5);
    }
  });
  const std::string text = text_report(run);
  const std::size_t start = text.find("Top regions");
  const std::string table = text.substr(start, text.find("Call tree") - start);
  EXPECT_THAT(lines_with(table, "outer"), ElementsAre(EndsWith("outer / middle / inner")));
  EXPECT_THAT(lines_with(table, "inner"), SizeIs(1));
  EXPECT_THAT(json_report(run)["regions"], SizeIs(4));
  EXPECT_THAT(page_of(run), HasSubstr("\"trends\":[3,4,5]"));
}

}  // namespace
}  // namespace kp::test
