#pragma once

#include <vector>

#include "formats/profile/profile.hpp"
#include "runtime/base/clock.hpp"

namespace kp {

/// Live bytes over time, in bounded memory. Each slice of time keeps its highest and its last
/// point, and slices widen as the run goes on, so the peak is never lost.
class MemoryTimeline {
 public:
  /// `time` counts from the start of the run, and never goes back.
  void add(Nanoseconds time, std::uint64_t bytes);
  std::vector<MemoryPoint> points() const;

 private:
  static constexpr std::size_t kMostSlices = 512;

  struct Point {
    Nanoseconds time;
    std::uint64_t bytes;
  };
  struct Slice {
    Point highest;
    Point last;
  };
  void add(std::vector<Slice>& slices, const Slice& slice) const;

  std::vector<Slice> slices_;
  unsigned width_log2_ = 0;
};

}  // namespace kp
