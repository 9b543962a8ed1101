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
  void add(Nanoseconds time, std::uint64_t bytes) {
    add(slices_, {{time, bytes}, {time, bytes}});
    while (slices_.size() > kMostSlices) {
      ++width_log2_;
      std::vector<Slice> wider;
      for (const Slice& slice : slices_) add(wider, slice);
      slices_ = std::move(wider);
    }
  }

  std::vector<MemoryPoint> points() const {
    std::vector<MemoryPoint> points;
    for (const auto& [highest, last] : slices_) {
      points.push_back({seconds(highest.time), highest.bytes});
      if (last.time != highest.time || last.bytes != highest.bytes) {
        points.push_back({seconds(last.time), last.bytes});
      }
    }
    return points;
  }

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

  void add(std::vector<Slice>& slices, const Slice& slice) const {
    if (slices.empty() ||
        slices.back().last.time >> width_log2_ != slice.last.time >> width_log2_) {
      slices.push_back(slice);
      return;
    }
    if (slice.highest.bytes > slices.back().highest.bytes) slices.back().highest = slice.highest;
    slices.back().last = slice.last;
  }

  std::vector<Slice> slices_;
  unsigned width_log2_ = 0;
};

}  // namespace kp
