// Tells from a program's events alone when it has gone on to other work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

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
  void restart(Nanoseconds time, RateRange rate) {
    slice_start_ = time;
    slice_ = {};
    usual_rate_ = rate;
    usual_paths_ = UINT64_MAX;
    usual_slices_ = 0;
    latest_oddity_ = Oddity::none;
  }

  bool is_usual(RateRange rate) const {
    return rate.least <= usual_rate_.most * kTolerance &&
           rate.most >= usual_rate_.least / kTolerance;
  }

  /// True if a new phase has begun.
  bool add(Nanoseconds time, const EventBatch& events) {
    slice_.add(events);
    // A slice also ends by its count: each launch of a quick phase that is taken for one of the
    // slow phase before it adds a slow kernel's time to the estimate.
    const auto count = static_cast<double>(slice_.count);
    const Nanoseconds length = time - slice_start_;
    const double expected = std::max(usual_rate_.most * seconds(slice_length_), 32.0);
    if (length <= 0 || (length < slice_length_ && count < 1.5 * expected)) return false;

    const double rate = count / seconds(length);
    const Oddity oddity = oddity_of(rate);
    if (std::exchange(latest_oddity_, oddity) == oddity && oddity != Oddity::none) {
      restart(time, {rate, rate});
      return true;
    }
    if (oddity == Oddity::none) {
      constexpr std::uint32_t kSlicesThatSetTheRate = 8;  // Or a slow drift would never show.
      if (++usual_slices_ <= kSlicesThatSetTheRate)
        usual_rate_.least = usual_rate_.most += (rate - usual_rate_.most) / usual_slices_;
      usual_paths_ &= slice_.paths;
    }
    slice_start_ = time;
    slice_ = {};
    return false;
  }

  /// After a change of pace that was none of the kernels: the program's steps are longer.
  void lengthen_slices() { slice_length_ = std::min(2 * slice_length_, kLongestSlice); }
  void shorten_slices() { slice_length_ = std::max(slice_length_ / 2, kShortestSlice); }

 private:
  static constexpr double kTolerance = 1.25;
  static constexpr Nanoseconds kShortestSlice = 20'000'000;
  static constexpr Nanoseconds kLongestSlice = 64 * kShortestSlice;

  enum class Oddity : std::uint8_t { none, quicker, slower, other_paths };

  Oddity oddity_of(double rate) const {
    if (!is_usual({rate, rate})) return rate > usual_rate_.most ? Oddity::quicker : Oddity::slower;
    return usual_slices_ >= 4 && (usual_paths_ & ~slice_.paths) != 0 ? Oddity::other_paths
                                                                     : Oddity::none;
  }

  Nanoseconds slice_length_ = kShortestSlice;
  Nanoseconds slice_start_ = 0;
  EventBatch slice_;
  RateRange usual_rate_;
  std::uint64_t usual_paths_ = 0;
  std::uint32_t usual_slices_ = 0;
  Oddity latest_oddity_ = Oddity::none;
};

}  // namespace kp
