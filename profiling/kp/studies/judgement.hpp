// Tells a change in time from noise.
#pragma once

#include <cstdint>
#include <optional>

#include "figures/readings.hpp"

namespace kp {

enum class Ruling : std::uint8_t { none, too_noisy, regression };

struct Judgement {
  Ruling verdict = Ruling::none;
  bool is_improvement = false;
  /// From the least run to the greatest, on the side where that is more; 0 with one run a side.
  double spread = 0;
  std::size_t runs_needed = 0;  ///< On each side, for a verdict.

  bool is_worth_listing() const { return verdict != Ruling::none || is_improvement; }
};

struct TimeEvidence {
  const Readings& before;
  const Readings& after;
  /// Seconds in which other programs had the cores, anywhere in the run. Empty if unknown.
  const Readings& displaced_before;
  const Readings& displaced_after;
  double run_time;
  /// A smaller change does not count, whatever its share.
  double least_change;
  /// The part of the change that the number of calls and the fastest call bear out, if known.
  std::optional<double> steady_change;
};

Judgement judge_time(const TimeEvidence& evidence, double tolerance);

}  // namespace kp
