// Tells a change in time from noise.
#pragma once

#include <cstdint>
#include <optional>

#include "figures/readings.hpp"

namespace kp {

/// Of several, the later one in this list counts.
enum class Ruling : std::uint8_t { none, improvement, too_noisy, regression };

/// What would settle a change that is too noisy to judge. Of several, the later one counts.
enum class Remedy : std::uint8_t {
  more_runs,
  repeats,  ///< One run a side shows no noise, from which their number could be told.
  quiet_machine,
};

struct Judgement {
  Ruling verdict = Ruling::none;
  /// From the least run to the greatest, on the side where that is more; 0 with one run a side.
  double spread = 0;

  // These are for a change that is too noisy to judge.
  /// The figure, or the growth that its noise could hide, is more than the limit of the whole.
  bool may_matter = false;
  Remedy remedy = Remedy::more_runs;
  std::size_t more_runs = 0;  ///< On each side.
};

struct TimeEvidence {
  const Readings& before;
  const Readings& after;
  /// Seconds in which other programs had the cores, anywhere in the run. Empty if unknown.
  const Readings& displaced_before;
  const Readings& displaced_after;
  bool was_busy;
  /// The same figure for the whole run before.
  double whole;
  /// A smaller change does not count, whatever its share.
  double least_change;
  /// The part of the change that the number of calls and the fastest call bear out, if known.
  std::optional<double> steady_change;
};

Judgement judge_time(const TimeEvidence& evidence, double tolerance);

}  // namespace kp
