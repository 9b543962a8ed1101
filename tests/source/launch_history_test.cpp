#include "../../profiling/host-counters/launch_history.hpp"

#include "support/testing.hpp"

namespace kp::test {
namespace {

/// Plays launches whose sizes take turns. A byte takes a nanosecond, and a probe adds 5,000.
LaunchHistory history_of(const std::vector<std::uint64_t>& sizes) {
  LaunchHistory history;
  for (std::size_t launch = 0; launch < 600; ++launch) {
    const std::uint64_t bytes = sizes[launch % sizes.size()];
    const auto duration = static_cast<Nanoseconds>(bytes);
    if (history.is_probe_due()) {
      history.add_probe(duration + 5000, {{"data", 0, bytes, bytes}});
    } else {
      history.add(duration);
    }
  }
  return history;
}

TEST(LaunchHistory, LaunchesThatAreAlikeHaveTheTimeOfThoseThatWereNotProbed) {
  const LaunchHistory history = history_of({100'000});
  EXPECT_DOUBLE_EQ(history.footprint().value().time, 100e-6);
  EXPECT_GE(history.excess(), 4 * 5000);
  // The excess of the first two is not told, since no undisturbed launch has been timed yet.
  EXPECT_EQ(history.total(), 600 * 100'000 + 2 * 5000);
}

TEST(LaunchHistory, TheLevelsOfAMultigridKeepEachSizeWithItsOwnTime) {
  const Footprint footprint = history_of({6'400'000, 800'000, 100'000}).footprint().value();
  EXPECT_NEAR(static_cast<double>(footprint.blocks.at(0).bytes) / footprint.time, 1e9, 0.06e9);
}

}  // namespace
}  // namespace kp::test
