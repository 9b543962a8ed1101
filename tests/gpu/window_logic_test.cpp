// The schedule of windows and the estimates, on programs that are only simulated.
#include <random>
#include <set>
#include <utility>

#include "migration_log.hpp"
#include "support/testing.hpp"
#include "window_schedule.hpp"
#include "work_estimate.hpp"

namespace kp::test {
namespace {

constexpr Nanoseconds kMillisecond = 1'000'000;

/// One kernel, with what an H100 was measured to cost.
class SimulatedRun {
 public:
  SimulatedRun(double budget, Nanoseconds unix_offset) : schedule_(budget, 0, unix_offset) {}

  void launch_for(double duration, Nanoseconds each, WindowSchedule::Need need = {}) {
    const std::int64_t count = std::max<std::int64_t>(kMillisecond / each, 1);
    for (const double end = own_time + duration; own_time < end;
         own_time += seconds(count * each)) {
      const Nanoseconds cost = schedule_.is_open() ? 1300 * count : 0;
      const Exposure calls{static_cast<double>(count), 0};
      if (schedule_.is_open()) {
        window_ = {window_.exposure + calls, window_.time + seconds(count * each)};
      } else {
        estimate.add_unrecorded(calls);
      }
      time_ += count * each + cost;
      follow(schedule_.look(time_, {static_cast<std::uint64_t>(count), 1}, need, cost));
    }
  }

  double slowdown() const { return seconds(time_) / own_time; }
  double total() const { return recorded_ + window_.time + estimate.time(); }

  double own_time = 0;
  WorkEstimate estimate;

 private:
  void follow(const WindowSchedule::Advice& advice) {
    using Step = WindowSchedule::Step;
    if (advice.is_new_phase) estimate.note_new_phase();
    if (advice.step == Step::open) {
      schedule_.add_switching_cost(9 * kMillisecond);
      schedule_.opened(time_ += 9 * kMillisecond);
    } else if (advice.step != Step::none) {
      const double expected = estimate.latest().value_or(WorkSample{}).time_for(window_.exposure);
      const bool is_as_before = std::abs(expected - window_.time) < window_.time / 20;
      recorded_ += window_.time;
      estimate.add_sample(std::exchange(window_, {}));
      if (advice.step != Step::close) return;
      schedule_.add_switching_cost(3 * kMillisecond);
      schedule_.closed(time_ += 3 * kMillisecond, is_as_before);
    }
  }

  WindowSchedule schedule_;
  Nanoseconds time_ = 0;
  WorkSample window_;
  double recorded_ = 0;
};

TEST(WindowLogic, AnyBudgetIsKeptEvenIfLabelsAndPhasesNeverStopComing) {
  for (const double budget : {0.005, 0.02, 0.1}) {
    SimulatedRun steady(budget, 0);
    steady.launch_for(100, 5000);
    EXPECT_THAT(steady.slowdown(), AllOf(Ge(1 + budget / 8), Le(1 + budget / 2)));
    SimulatedRun restless(budget, 0);
    for (int phase = 0; phase < 500; ++phase)
      restless.launch_for(0.2, phase % 2 == 0 ? 5000 : 20'000);
    EXPECT_LT(restless.slowdown(), 1 + budget);
    SimulatedRun numbered(budget, 0);
    numbered.launch_for(100, 5000, WindowSchedule::Need::new_label);
    EXPECT_LT(numbered.slowdown(), (1 + (seconds(kMostBeyondBudget) + 0.04) / 100) / (1 - budget));
  }
}

TEST(WindowLogic, NoRunHasMoreThan512Windows) {
  WindowSchedule schedule(0.02, 0, 0);
  for (Nanoseconds time = 0; seconds(time) < 3e8; time += 100 * kMillisecond + time / 10'000) {
    const auto step =
        schedule.look(time, {20'000, 1}, {}, schedule.is_open() ? 26 * kMillisecond : 0).step;
    if (step == WindowSchedule::Step::open) schedule.opened(time);
    if (step == WindowSchedule::Step::close) schedule.closed(time, true);
  }
  EXPECT_THAT(schedule.summary(0).windows, AllOf(Ge(300U), Le(512U)));
}

TEST(WindowLogic, PhasesAreEstimatedWithinFivePercentWhereverTheWindowsFall) {
  for (Nanoseconds offset = 0; offset < 200; ++offset) {
    SimulatedRun run(0.02, offset * 7919 * kMillisecond);
    for (const auto& [duration, each] :
         {std::pair{3.0, 5000}, {2.0, 70'000}, {3.0, 8000}, {2.0, 5000}})
      run.launch_for(duration, each);
    EXPECT_NEAR(run.total(), run.own_time, 0.05 * run.own_time) << offset;
    EXPECT_LT(run.slowdown(), 1.025) << offset;
  }
}

TEST(WindowLogic, WindowsComeAtRandomButAtTheSameTimeOnEveryRank) {
  const Nanoseconds epoch = 1'800'000'000'000 * kMillisecond;
  std::set<Nanoseconds> often;
  std::set<Nanoseconds> gaps;
  for (Nanoseconds time = epoch; often.size() < 200;) {
    const Nanoseconds next = shared_random_time(time, 1000 * kMillisecond);
    gaps.insert(next - time);
    often.insert(time = next);
  }
  EXPECT_GT(gaps.size(), 150U);
  EXPECT_NEAR(seconds(*often.rbegin() - epoch), 200, 20);
  for (Nanoseconds late = 0; late < 100'000; late += 3571)
    EXPECT_EQ(often.count(shared_random_time(epoch + late * kMillisecond, 8000 * kMillisecond)),
              1U);
}

TEST(WindowLogic, APathThatStopsIsANewPhaseThoughThePaceStays) {
  Pace pace;
  pace.restart(0, {100'000, 100'000});
  Nanoseconds time = 0;
  const auto changes_within = [&](int milliseconds, std::uint64_t paths) {
    bool has_changed = false;
    for (int i = 0; i < milliseconds; ++i)
      has_changed = pace.add(time += kMillisecond, {100, paths}) || has_changed;
    return has_changed;
  };
  EXPECT_FALSE(changes_within(1000, 3));
  EXPECT_FALSE(pace.add(time += 500 * kMillisecond, {100, 3}))
      << "one pause, as for output, is none";
  EXPECT_FALSE(changes_within(1000, 3));
  EXPECT_TRUE(changes_within(60, 1));
}

TEST(WindowLogic, IntervalsHoldTheTruthAndAreNotNeedlesslyWide) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  std::normal_distribution<double> each(1, 0.1);
  int held = 0;
  double widths = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    WorkEstimate estimate;
    double truth = 0;
    for (int gap = 0; gap < 10; ++gap) {
      estimate.add_sample({{10, 0}, 10 * each(random)});
      estimate.add_unrecorded({1000, 0});
      truth += 1000 * each(random);
    }
    held += std::abs(estimate.time() - truth) <= estimate.margin().value_or(0) ? 1 : 0;
    widths += estimate.margin().value_or(0) / truth;
  }
  EXPECT_GE(held, 930);
  EXPECT_LT(widths / 1000, 0.12);

  WorkEstimate lone;
  lone.add_sample({{10, 0}, 10});
  lone.add_unrecorded({1000, 0});
  EXPECT_EQ(lone.time(), 1000);
  EXPECT_FALSE(lone.margin());
}

TEST(WindowLogic, MigrationsFindFreedViewsAndTheirLogIsBounded) {
  MigrationLog log;
  log.allocate(0, 4224, 100, "first");
  log.free(10, 4224);
  log.allocate(20, 4224, 100, "second");
  log.add({5, 6, 4096, 4096, true});
  const auto add_many = [&](Nanoseconds from) {
    for (Nanoseconds time = from; time < from + 70'000; ++time) {
      log.add_move(time, nullptr, nullptr);
      log.add({time, time, 4096, 4096, false});
    }
    return heap_bytes();
  };
  const std::size_t full = add_many(100);
  EXPECT_LT(add_many(100'000), full + kMiB);
  GpuProfile profile;
  log.add_to(profile, [](const Thread*, const Path*) { return kRoot; });
  EXPECT_EQ((profile.migrations[{kRoot, "first"}].to_device), 4096U);
  EXPECT_EQ((profile.migrations[{kRoot, "second"}].to_host), 140'000U * 4096);
}

}  // namespace
}  // namespace kp::test
