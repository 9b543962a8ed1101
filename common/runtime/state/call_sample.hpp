// Which calls of a hot path are timed, and what the others are taken to have lasted.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/base/extrapolation.hpp"

namespace kp {

/// The threads are nudged this often, so a call that is any longer is never missed.
inline constexpr Nanoseconds kTickPeriod = 10'000'000;

class CallSample {
 public:
  /// A path's first calls are all timed, and from this one on they show how much its calls vary.
  static constexpr std::uint64_t kStudiedFrom = 128;

  struct Call {
    std::uint64_t number;  ///< From 1, over all calls of the path.
    Nanoseconds duration;
    bool is_on_time;  ///< Timed from its begin, and not only once it had turned out long.
    /// Nothing in it read the clock, so it would have been missed if it had not been picked.
    bool is_unwitnessed;
  };

  explicit CallSample(const Call& first)
      : accounted_(first.number - 1), usual_(static_cast<double>(first.duration)) {}

  /// Returns how many calls it is typical of, itself included.
  std::uint32_t add(const Call& call);
  /// Picks the next call, after the picked one. Timing a call that is as long as `cheap_from` costs
  /// too little to matter.
  void pick_after(std::uint64_t number, double cheap_from, Nanoseconds age_of_run,
                  std::uint64_t random);
  /// 0 until the first has been picked.
  std::uint64_t next_pick() const { return next_pick_; }

  bool is_outlier(Nanoseconds duration) const {
    return static_cast<double>(duration) > 8 * usual_ + 2000;
  }
  /// The tools held up a call that is not being timed.
  void add_stall(Nanoseconds time) { stalls_ += time; }

  /// The untimed calls up to the latest sample, and their time without stalls.
  std::uint64_t settled_calls() const { return settled_; }
  Nanoseconds settled_time() const {
    return std::llround(ordinary_.total(0) + missed_.if_habitual());
  }

  // These two take all the `untimed` calls so far. Async-signal-safe.
  Nanoseconds time_of(std::uint64_t untimed) const;
  /// Half the width of its 95% interval.
  Nanoseconds margin_of(std::uint64_t untimed) const;

 private:
  double rest_of(std::uint64_t untimed) const;

  std::uint64_t next_pick_ = 0;
  std::uint64_t accounted_;  // The calls that were timed, or are settled.
  std::uint64_t settled_ = 0;
  double usual_;  // A moving mean.
  double timed_ = 0;
  Nanoseconds stalls_ = 0;
  Extrapolation ordinary_;
  Outliers missed_;  // The time of those that picked outliers hint at.
  // Of those that are short enough to be missed: their scatter, and the time of the longer ones.
  Outliers scatter_;
  Outliers slow_calls_;
};

}  // namespace kp
