#pragma once

#include <cmath>

#include "formats/profile/call_tree.hpp"
#include "support/recording/path_times.hpp"
#include "support/recording/student.hpp"

namespace kp {

/// For a sampler whose rate varies, where a plain mean would favour the stretches that it sampled
/// most: each sample stands for the launches since the one before.
class WeightedTimes {
 public:
  /// `launch` counts from 1 over all launches, sampled or not.
  void add(Nanoseconds duration, std::uint64_t launch) {
    const double time = seconds(duration);
    const auto skipped = static_cast<double>(launch - std::min(launch, latest_launch_ + 1));
    total_ += (skipped + 1) * time;
    weights_ += skipped * (skipped + 1);
    if (latest_launch_ > PathTimes::kWarmUpLaunches) {
      ++steps_;
      // Neighbours differ by chance alone, even in a program with phases.
      variance_ += skipped * (skipped + 1) * (time - latest_) * (time - latest_) / 2;
    }
    latest_launch_ = launch;
    latest_ = time;
  }

  /// Replaces the time and margin of an estimate.
  void correct(Totals& totals) const {
    if (!totals.estimated || steps_ < 2) return;
    const auto rest = static_cast<double>(totals.calls - latest_launch_);
    totals.time = total_ + rest * latest_;
    totals.margin = t_quantile(static_cast<double>(steps_)) *
                    std::sqrt(variance_ * (1 + ratio(rest * (rest + 1), weights_)));
  }

 private:
  std::uint64_t latest_launch_ = 0;
  std::uint64_t steps_ = 0;
  double latest_ = 0;
  double total_ = 0;
  double weights_ = 0;
  double variance_ = 0;
};

}  // namespace kp
