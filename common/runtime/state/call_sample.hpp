// Which calls of a hot path are timed, and what the others are taken to have lasted.
#pragma once

#include <cstdint>

#include "runtime/base/extrapolation.hpp"

namespace kp {

/// The threads are nudged this often, so a call that is any longer is never missed.
inline constexpr Nanoseconds kTickPeriod = 20'000'000;

/// The calls of a path that reached no tool, but were long enough to afford a look at the clock.
struct ClockedCalls {
  /// A call of this length does reach the tools. 0 while the path's calls get no such look.
  Nanoseconds long_from = 0;
  std::uint64_t count = 0;
  Nanoseconds time = 0;

  void add(Nanoseconds duration) {
    ++count;
    time += duration;
  }
};

class CallSample {
 public:
  /// A path's first calls are all timed, and from this one on they show how much its calls vary.
  static constexpr std::uint64_t kStudiedFrom = 128;

  struct Call {
    std::uint64_t number;  ///< From 1, over all calls of the path.
    Nanoseconds duration;
    bool is_on_time;  ///< Timed from its begin, and not only once it had turned out long.
  };

  /// The lengths from which a call can afford a look at the clock, and being timed.
  struct Prices {
    double clocked_from;
    double timed_from;
  };

  /// `clocked` are those of its path.
  CallSample(const Call& first, ClockedCalls& clocked)
      : clocked_(clocked),
        accounted_(first.number - 1),
        usual_(static_cast<double>(first.duration)) {}

  /// Returns how many calls it is typical of, itself included.
  std::uint32_t add(const Call& call);
  /// Picks the next call to time after this one, and decides how to treat those in between.
  void plan_after(std::uint64_t number, Prices prices, Nanoseconds age_of_run,
                  std::uint64_t random);
  /// 0 until the first has been picked.
  std::uint64_t next_pick() const { return next_pick_; }

  /// A call of this length stands for no other.
  Nanoseconds long_from() const { return static_cast<Nanoseconds>(3 * usual_) + 10'000; }
  /// The tools held up a call that is not being timed.
  void add_stall(Nanoseconds time) { stalls_ += time; }

  /// The untimed calls whose time is known or has been estimated, and that time.
  std::uint64_t settled_calls() const { return clocked_.count + estimated_; }
  Nanoseconds settled_time() const;

  // These two take all the `untimed` calls so far. Async-signal-safe.
  Nanoseconds time_of(std::uint64_t untimed) const;
  /// Half the width of its 95% interval.
  Nanoseconds margin_of(std::uint64_t untimed) const;

 private:
  double rest_of(std::uint64_t untimed) const;

  ClockedCalls& clocked_;
  std::uint64_t next_pick_ = 0;
  std::uint64_t latest_pick_ = 0;
  std::uint64_t accounted_;  // The calls that were timed or estimated.
  std::uint64_t estimated_ = 0;
  std::uint64_t suspect_until_ = 0;  // One of its calls was long, so others may be.
  std::uint64_t again_until_ = 0;    // In samples.
  double usual_;                     // A moving mean.
  double timed_ = 0;
  Nanoseconds stalls_ = 0;
  Extrapolation estimate_;
};

}  // namespace kp
