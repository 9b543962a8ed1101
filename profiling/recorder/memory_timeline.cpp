#include "memory_timeline.hpp"

namespace kp {

void MemoryTimeline::add(std::vector<Slice>& slices, const Slice& slice) const {
  if (slices.empty() || slices.back().last.time >> width_log2_ != slice.last.time >> width_log2_) {
    slices.push_back(slice);
    return;
  }
  if (slice.highest.bytes > slices.back().highest.bytes) slices.back().highest = slice.highest;
  slices.back().last = slice.last;
}

void MemoryTimeline::add(Nanoseconds time, std::uint64_t bytes) {
  add(slices_, {{time, bytes}, {time, bytes}});
  while (slices_.size() > kMostSlices) {
    ++width_log2_;
    std::vector<Slice> wider;
    for (const Slice& slice : slices_) add(wider, slice);
    slices_ = std::move(wider);
  }
}

std::vector<MemoryPoint> MemoryTimeline::points() const {
  std::vector<MemoryPoint> points;
  for (const auto& [highest, last] : slices_) {
    points.push_back({seconds(highest.time), highest.bytes});
    if (last.time != highest.time || last.bytes != highest.bytes) {
      points.push_back({seconds(last.time), last.bytes});
    }
  }
  return points;
}

}  // namespace kp
