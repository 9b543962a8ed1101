// kp diff: which verdict it reaches, and when it reaches none.
#include <unistd.h>

#include <csignal>
#include <random>

#include "kp/outputs.hpp"
#include "studies/judgement.hpp"

namespace kp::test {
namespace {

/// A run for each of `seconds`, which had no core for `busy` of its time.
Folder timed_runs(const std::vector<double>& seconds, double busy = 0,
                  const std::vector<double>& small_ms = {}) {
  const Folder folder;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    profiler(folder).play([&](StandIn& kokkos) {
      for (int step = 0; step < 10; ++step) kokkos.kernel("work", 100 * seconds[i]);
      if (!small_ms.empty()) kokkos.kernel("output", small_ms[i]);
    });
  }
  return edited(folder, [&](Json& profile) {
    Json& rank = profile["ranks"][0];
    rank["time_without_core"] = busy * rank["time"].get<double>();
  });
}

Outcome judged(const Folder& before, const Folder& after, std::vector<std::string> words = {}) {
  words.insert(words.begin(), {"diff", before.path(), after.path()});
  return kp(Folder(), words, "1000");
}

Json judged_as_json(const Folder& before, const Folder& after) {
  return Json::parse(judged(before, after, {"--format", "json"}).out);
}

TEST(Verdicts, SidesFarApartGetOneEvenOnABusyMachine) {
  for (const double busy : {0.0, 0.5}) {
    const Folder quick = timed_runs({5.03, 5.42, 6.13}, busy);
    const Folder slow = timed_runs({7.17, 8.84, 10.49}, busy);
    EXPECT_EQ(judged(quick, slow).status, 1) << busy;
    EXPECT_EQ(judged_as_json(slow, quick)["verdict"], "improvement") << busy;
  }
}

TEST(Verdicts, ALoadOnOneSideIsNoRegressionAndMoreRunsAreNoCure) {
  const Outcome run = judged(timed_runs({5.03, 5.42, 6.13}), timed_runs({7.17, 8.84, 10.49}, 0.4));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, AllOf(HasSubstr("Too noisy to judge"), HasSubstr("again on a quiet one")));
}

TEST(Verdicts, TheBusyShareIsOfItsOwnSidesRun) {
  const Folder busy = timed_runs({3}, 0.67);
  EXPECT_THAT(judged(timed_runs({1}), busy).out, HasSubstr("for 67.0% of a run"));
  EXPECT_THAT(judged(busy, timed_runs({1})).out, HasSubstr("for 67.0% of a run"));
}

TEST(Verdicts, AnImprovementIsOneInEveryOutput) {
  const Folder before = timed_runs({2});
  const Folder after = timed_runs({1});
  const Outcome run = judged(before, after, {"--html", "page.html", "--fail-on-noise"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, AllOf(ContainsRegex("Improvements above 10%\n(.|\n)*-50.0% +work"),
                             Not(HasSubstr("No regression")), Not(HasSubstr("Other changes"))));
  EXPECT_THAT(run.file("page.html"), HasSubstr("It improved."));
  EXPECT_THAT(lines(judged(before, after, {"--format", "markdown"}).out),
              Contains(StartsWith("#### Improvements above 10")));
  const Json program = diff_of(before, after);
  EXPECT_EQ(program["verdict"], "improvement");
  EXPECT_EQ(item_with(program["changes"], "place", "work")["verdict"], "improvement");
}

TEST(Verdicts, TimeThatOnlyMovedIsNoImprovement) {
  const Json program = diff_of(timed_runs({2}), timed_runs({1}, 0, {1000}));
  EXPECT_EQ(item_with(program["changes"], "place", "work")["verdict"], "improvement");
  EXPECT_EQ(program["verdict"], "none");
}

TEST(Verdicts, ANoisySmallPathHidesNoClearResult) {
  const Folder before = timed_runs({5, 5.01, 5.02}, 0, {100, 200, 300});
  for (const auto& [time, verdict] :
       {std::pair{3.0, "improvement"}, {5.0, "none"}, {7.0, "regression"}}) {
    const Folder after = timed_runs({time, time + 0.01, time + 0.02}, 0, {150, 280, 400});
    const Json program = diff_of(before, after);
    EXPECT_EQ(program["verdict"], verdict);
    EXPECT_EQ(item_with(program["changes"], "place", "output")["verdict"], "too_noisy");
    EXPECT_THAT(judged(before, after).out, AllOf(HasSubstr("output"), Not(HasSubstr("Too noisy"))));
  }
}

TEST(Verdicts, NoiseFailsOnRequest) {
  const Folder before = timed_runs({2, 2.6, 3.1});
  const Folder after = timed_runs({2.4, 3, 3.9});
  EXPECT_EQ(judged(before, after).status, 0);
  EXPECT_EQ(judged(before, after, {"--fail-on-noise"}).status, 1);
  EXPECT_EQ(judged(before, after, {"--fail-on-noise", "--fail-on", "kernels"}).status, 1);
  EXPECT_EQ(judged(timed_runs({2}), timed_runs({2}), {"--fail-on-noise"}).status, 0);
}

TEST(Verdicts, AChainOfRegionsHasTheRowOfItsInnermost) {
  const auto nested = [](double kernel_ms, double beside_ms) {
    return profiler(Folder()).play([&](StandIn& kokkos) {
      kokkos.push("outer");
      kokkos.kernel("beside", beside_ms);
      for (const char* region : {"driver", "solve"}) kokkos.push(region);
      kokkos.kernel("sweep", kernel_ms);
      for (int i = 0; i < 3; ++i) kokkos.pop();
    });
  };
  EXPECT_THAT(lines_with(judged(nested(100, 0), nested(300, 0)).out, "outer"),
              ElementsAre(EndsWith(" outer / driver / solve"), EndsWith("/ sweep")));
  EXPECT_THAT(diff_of(nested(100, 0), nested(300, 0))["changes"], SizeIs(5));
  EXPECT_THAT(lines_with(judged(nested(100, 50), nested(300, 50)).out, "outer"),
              ::testing::UnorderedElementsAre(EndsWith(" outer"), EndsWith("/ solve"),
                                              EndsWith("/ sweep")));
}

/// 100 steps, unless `leave` ends the eleventh.
Outcome stepped(
    Job job, const std::function<void()>& leave = [] {}) {
  return job.set("KOKKOS_TOOLS_SIGNALS", "on").play([&](StandIn& kokkos) {
    for (int step = 0; step < 100; ++step) {
      kokkos.push("step");
      kokkos.kernel("work", 2);
      if (step == 10) leave();
      kokkos.pop();
    }
  });
}

TEST(UnfinishedRuns, GiveStatusTwoAndTheirCause) {
  const Folder before = stepped(profiler(Folder()));
  const std::vector<std::pair<std::function<void()>, std::string>> endings{
      {[] { std::exit(0); }, "called exit(0)"},
      {[] { std::exit(1); }, "called exit(1)"},
      {[] { std::abort(); }, "aborted with SIGABRT"},
      {[] { std::raise(SIGTERM), pause(); }, "was stopped by SIGTERM"}};
  for (const auto& [leave, cause] : endings) {
    const Folder after = stepped(profiler(Folder()), leave);
    const auto has_cause = AllOf(HasSubstr("(rank 0) " + cause), HasSubstr("step"));
    // Alone, and then with a later run that finishes.
    for (int round = 0; round < 2; ++round, stepped(profiler(after))) {
      const Outcome run = judged(before, after, {"--html", "page.html"});
      EXPECT_EQ(run.status, 2) << cause;
      EXPECT_THAT(run.out, AllOf(HasSubstr("No verdict, since 1 run did not finish"), has_cause,
                                 Not(HasSubstr("No regression")), Not(HasSubstr("Improvements"))));
      EXPECT_THAT(run.file("page.html"), AllOf(has_cause, Not(HasSubstr("did not regress"))));
      const Json json = judged_as_json(before, after);
      EXPECT_EQ(json["verdict"], "incomplete");
      EXPECT_EQ(json["unfinished"].at(0)["side"], "after");
      EXPECT_THAT(json["unfinished"][0]["cause"].get<std::string>(), has_cause);
    }
  }
}

TEST(UnfinishedRuns, AProgramThatNeverFinalizesIsNotOne) {
  const auto run = [] { return stepped(profiler(Folder()), [] { std::exit(0); }); };
  EXPECT_EQ(judged(run(), run()).status, 0);
}

TEST(UnfinishedRuns, TwoThatWereStoppedAreShownButNotPassed) {
  const auto run = [] { return stepped(profiler(Folder()), [] { std::raise(SIGTERM), pause(); }); };
  const Outcome diff = judged(run(), run());
  EXPECT_EQ(diff.status, 2);
  EXPECT_THAT(diff.out, AllOf(HasSubstr("whole run"), Not(HasSubstr("No regression"))));
}

TEST(UnfinishedRuns, OneProgramOfASuiteIsEnough) {
  const auto suite = [](const std::function<void()>& leave_first) {
    Folder folder;
    const Job job = profiler(folder).set("KOKKOS_TOOLS_RUN_ID", folder.path());
    stepped(job, leave_first);
    stepped(job);
    return folder;
  };
  const Outcome run = judged(suite([] {}), suite([] { std::abort(); }));
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out, AllOf(HasSubstr("whole run"), HasSubstr("aborted with SIGABRT"),
                             Not(HasSubstr("No regression")), Not(HasSubstr("Only before"))));
}

/// Two sides whose runs vary by `noise` of their time, the same on every machine.
struct SimulatedSides {
  void add_runs(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      before.add(draw());
      after.add(growth * draw());
    }
  }
  /// Twelve even numbers add up to a nearly normal one.
  double draw() {
    double normal = -6;
    for (int i = 0; i < 12; ++i) normal += static_cast<double>(random()) / 4294967296.0;
    return std::exp(noise * normal);
  }
  Judgement judge(bool was_busy) const {
    return judge_time({before, after, {}, {}, was_busy, before.median(), 0.01, 0.0}, 0.1);
  }

  std::mt19937& random;
  double noise;
  double growth;
  Readings before = {};
  Readings after = {};
};

int regressions_in_4000(std::size_t runs, double noise, double growth, bool was_busy) {
  std::mt19937 random(static_cast<unsigned>(runs));
  int regressions = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    SimulatedSides sides{random, noise, growth};
    sides.add_runs(runs);
    if (sides.judge(was_busy).verdict == Ruling::regression) ++regressions;
  }
  return regressions;
}

TEST(SimulatedDiffs, IdenticalSidesRarelyRegressAndSlowerOnesDo) {
  for (const std::size_t runs : {2, 3, 5}) {
    for (const bool was_busy : {false, true}) {
      SCOPED_TRACE(formatted("{} runs, busy: {}", runs, was_busy));
      EXPECT_EQ(regressions_in_4000(runs, 0.02, 1, was_busy), 0);
      EXPECT_LE(regressions_in_4000(runs, 0.05, 1, was_busy), 20);
      EXPECT_LE(regressions_in_4000(runs, 0.2, 1, was_busy), was_busy ? 40 : 200);
    }
  }
  EXPECT_GE(regressions_in_4000(3, 0.02, 1.2, false), 3900);
  EXPECT_GE(regressions_in_4000(3, 0.1, 1.6, true), 3200);
}

TEST(SimulatedDiffs, TheEstimateOfFurtherRunsHoldsWithoutBeingIdle) {
  for (const double noise : {0.05, 0.1}) {
    for (const double growth : {1.0, 1.1, 1.2}) {
      std::mt19937 random(static_cast<unsigned>(100 * growth));
      int settled = 0;
      Readings asked;
      while (asked.size() < 300) {
        SimulatedSides sides{random, noise, growth};
        sides.add_runs(3);
        const Judgement first = sides.judge(true);
        if (first.verdict != Ruling::too_noisy) continue;
        asked.add(static_cast<double>(first.more_runs));
        sides.add_runs(first.more_runs);
        if (sides.judge(true).verdict != Ruling::too_noisy) ++settled;
      }
      EXPECT_GE(settled, 255) << noise << ' ' << growth;
      EXPECT_LE(asked.median(), 700 * noise) << noise << ' ' << growth;
    }
  }
}

}  // namespace
}  // namespace kp::test
