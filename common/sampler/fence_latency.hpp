#pragma once

#include <algorithm>

#include "runtime/base/recent_median.hpp"

namespace kp {

/// How much longer than its kernel the wait after a launch takes: the way to the GPU and back.
/// A tool can launch no empty kernel to time that, so the program's own kernels must bound it.
class FenceLatency {
 public:
  struct Estimate {
    Nanoseconds time;
    Nanoseconds margin;
  };

  /// No kernel is much shorter than this, and neither is the gap between two in a queue.
  static constexpr Nanoseconds kLeastStep = 1000;

  void add_launch(Nanoseconds time) { launches_.add(time); }
  /// A fence with nothing to wait for.
  void add_idle_fence(Nanoseconds time) { idle_fences_.add(time); }
  /// Two kernels before one fence make the trip once, and so take less than their own waits.
  void add_saving_of_pair(Nanoseconds time) { savings_.add(time); }

  Nanoseconds launch() const { return launches_.value(); }
  Nanoseconds idle_fence() const { return idle_fences_.value(); }
  std::size_t pairs() const { return savings_.count(); }

  /// `shortest_wait` is the usual one of the program's shortest kernel.
  Estimate estimate(Nanoseconds shortest_wait) const {
    constexpr std::size_t kEnoughPairs = 3;
    const Nanoseconds most = std::max<Nanoseconds>(shortest_wait - kLeastStep, 0);
    const Nanoseconds least = std::min(idle_fence(), most);
    if (pairs() >= kEnoughPairs)
      return {std::clamp(savings_.value() + kLeastStep, least, most), kLeastStep};
    // Launches that never queue up are of short kernels, as far as the host's side can tell.
    const Nanoseconds time = std::min(idle_fence() + launch(), most);
    return {time, std::max(time - least, kLeastStep)};
  }

 private:
  RecentMedian<31> launches_;
  RecentMedian<31> idle_fences_;
  RecentMedian<31> savings_;
};

}  // namespace kp
