// How a call path's time per call went over the run. See docs/kp-profile.schema.json.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/base/clock.hpp"

namespace kp {

/// The calls that ended in one stretch of the run, in seconds.
struct CallSlice {
  std::uint64_t calls = 0;
  double time = 0;
  double least = 0;
  double most = 0;

  double each() const { return ratio(time, static_cast<double>(calls)); }
  void merge(const CallSlice& other);
};

/// Slices of one width from the start of the run. They double in width whenever there would be too
/// many, so those of any two series can be laid over each other.
class Series {
 public:
  static constexpr std::size_t kMostSlices = 64;
  static constexpr int kNarrowest = 20;  ///< A width is 2 to this power, in nanoseconds.
  static constexpr int kWidest = 56;

  /// The width that a series has when it reaches `time`, which counts from the start of the run.
  static int width_at(Nanoseconds time);

  void add(Nanoseconds time, const CallSlice& slice);
  void merge(const Series& other);
  void widen_to(int width_log2);
  void reserve() { slices_.reserve(kMostSlices); }

  int width_log2() const { return width_log2_; }
  double start_of(std::size_t index) const;
  const std::vector<CallSlice>& slices() const { return slices_; }
  /// From `first` to before `end`; either may lie beyond the last slice.
  CallSlice sum(std::size_t first = 0, std::size_t end = kMostSlices) const;
  /// The places of those that have calls.
  std::vector<std::size_t> filled() const;

 private:
  int width_log2_ = kNarrowest;
  std::vector<CallSlice> slices_;
};

/// The calls that took several times as long as those shortly before them.
struct SlowCalls {
  static constexpr int kFactor = 3;
  static constexpr std::size_t kMostKept = 16;

  struct Call {
    std::uint64_t number;  ///< From 1.
    double time;
  };

  std::uint64_t calls = 0;
  std::uint64_t bursts = 0;  ///< Slow calls in a row count as one.
  double time = 0;
  std::vector<Call> longest;  ///< Longest first, and each number once.

  void keep_if_long(const Call& call);
  void merge(const SlowCalls& other);
};

/// Sums over threads and ranks.
struct History {
  std::uint32_t ranks = 0;  ///< That kept one.
  Series host;
  Series device;  ///< Its calls are the device's operations.
  SlowCalls slow;

  void merge(const History& other);
};

}  // namespace kp
