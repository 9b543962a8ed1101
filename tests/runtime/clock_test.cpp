// The tools' usual clock, which the tests with exact times turn off.
#include <thread>

#include "runtime/base/thread_clock.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

// The counter is anchored to the middle of a reading that may take about 400 ns.
constexpr Nanoseconds kTolerance = 1000;

TEST(CycleCounter, StaysBetweenTwoReadingsOfTheSteadyClockAndNeverGoesBack) {
  if (!ThreadClock::cycle_counter_is_reliable()) GTEST_SKIP() << "the kernel does not trust it";
  ThreadClock clock;
  clock.use_cycle_counter(true);
  Nanoseconds latest = 0;
  std::int64_t by_counter = 0;
  for (int round = 0; round < 100 || (by_counter == 0 && round < 1000); ++round) {
    for (int reading = 0; reading < 5000; ++reading) {
      const Nanoseconds before = now();
      const Nanoseconds time = clock.read();
      const Nanoseconds after = now();
      ASSERT_TRUE(time >= before - kTolerance && time <= after + kTolerance && time > latest)
          << time - before << " ns after one reading, " << after - time << " before the next";
      latest = time;
      by_counter += time != clock.latest_true_reading() ? 1 : 0;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(10 * round));  // It may change cores.
  }
  EXPECT_GT(by_counter, 0);
}

TEST(CycleCounter, AProfileAgreesWithTheProgramsOwnSteadyClock) {
  const Outcome run =
      Job("kp_space_time_stack.so").with_profile().with_real_clock().play([](StandIn& kokkos) {
        Nanoseconds inside = 0;
        Nanoseconds around = 0;
        for (int launch = 0; launch < 20000; ++launch) {
          const Nanoseconds before = now();
          const std::uint64_t id = kokkos.begin("k");
          const Nanoseconds start = now();
          Nanoseconds stop = start;
          while (stop - start < 10'000) stop = now();
          kokkos.end(id);
          inside += stop - start;
          around += now() - before;
        }
        std::fputs(Json{seconds(inside), seconds(around)}.dump().c_str(), stderr);
      });
  const Json bounds = Json::parse(run.err);
  EXPECT_THAT(node_at(profile_of(run), {"k"})["time"].get<double>(),
              AllOf(Ge(bounds[0].get<double>()), Le(bounds[1].get<double>())));
}

}  // namespace
}  // namespace kp::test
