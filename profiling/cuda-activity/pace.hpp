// Tells from a program's events alone when it has gone on to other work.
#pragma once

#include <cstdint>

#include "runtime/base/clock.hpp"

namespace kp {

/// Some events. Each path stands for one bit of `paths`.
struct EventBatch {
  std::uint64_t count = 0;
  std::uint64_t paths = 0;

  void add(const EventBatch& other) {
    count += other.count;
    paths |= other.paths;
  }
};

/// Events per second. Recording slows a program, so a window shows only a range.
struct RateRange {
  double least = 0;
  double most = 0;
};

/// Cuts time into slices. A phase ends when two in a row are quicker or slower than those before,
/// or lack a path that all those had.
class Pace {
 public:
  void restart(Nanoseconds time, RateRange rate);
  bool is_usual(RateRange rate) const;
  /// True if a new phase has begun.
  bool add(Nanoseconds time, const EventBatch& events);

  /// After a change of pace that was none of the kernels: the program's steps are longer.
  void lengthen_slices();
  void shorten_slices();

 private:
  static constexpr double kTolerance = 1.25;
  static constexpr Nanoseconds kShortestSlice = 20'000'000;
  static constexpr Nanoseconds kLongestSlice = 64 * kShortestSlice;

  enum class Oddity : std::uint8_t { none, quicker, slower, other_paths };
  Oddity oddity_of(double rate) const;

  Nanoseconds slice_length_ = kShortestSlice;
  Nanoseconds slice_start_ = 0;
  EventBatch slice_;
  RateRange usual_rate_;
  std::uint64_t usual_paths_ = 0;
  std::uint32_t usual_slices_ = 0;
  Oddity latest_oddity_ = Oddity::none;
};

}  // namespace kp
