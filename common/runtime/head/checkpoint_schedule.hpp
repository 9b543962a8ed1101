// When automatic checkpoints begin, in seconds of the run. A kill must lose no more than ten
// seconds or a tenth of the run, whichever is more.
#pragma once

#include <algorithm>
#include <cmath>

namespace kp {

/// A second short of the ten, since a busy node wakes a thread late.
inline constexpr double kShortestCheckpointPeriod = 9;

/// Ranks start at different times within a period, and so spread their load on the file system.
inline double first_checkpoint(int rank) {
  constexpr double kGoldenSection = 0.6180339887498949;
  return 1 + (kShortestCheckpointPeriod - 2) * (1 - std::fmod(rank * kGoldenSection, 1));
}

/// The next is taken to last as long as the latest. Writing never takes over half of the time.
inline double next_checkpoint(double latest, double duration) {
  return latest +
         std::max(std::max(kShortestCheckpointPeriod, latest / 10) - duration, 2 * duration);
}

}  // namespace kp
