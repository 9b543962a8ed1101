#include "formats/profile/series.hpp"

#include <algorithm>
#include <cmath>

namespace kp {

void CallSlice::merge(const CallSlice& other) {
  if (other.calls == 0) return;
  least = calls == 0 ? other.least : std::min(least, other.least);
  most = std::max(most, other.most);
  calls += other.calls;
  time += other.time;
}

int Series::width_at(Nanoseconds time) {
  int width = kNarrowest;
  while (width < kWidest && time >> width >= static_cast<Nanoseconds>(kMostSlices)) ++width;
  return width;
}

void Series::add(Nanoseconds time, const CallSlice& slice) {
  widen_to(width_at(time));
  const auto index = static_cast<std::size_t>(std::max<Nanoseconds>(time, 0) >> width_log2_);
  if (index >= slices_.size()) slices_.resize(index + 1);
  slices_[index].merge(slice);
}

void Series::merge(const Series& other) {
  widen_to(other.width_log2_);
  for (const std::size_t index : other.filled())
    add(static_cast<Nanoseconds>(index) << other.width_log2_, other.slices_[index]);
}

void Series::widen_to(int width_log2) {
  for (; width_log2_ < width_log2; ++width_log2_) {
    const std::size_t half = (slices_.size() + 1) / 2;
    for (std::size_t index = 0; index < half; ++index)
      slices_[index] = sum(2 * index, 2 * index + 2);
    slices_.resize(half);
  }
}

double Series::start_of(std::size_t index) const {
  return std::ldexp(static_cast<double>(index), width_log2_) / 1e9;
}

CallSlice Series::sum(std::size_t first, std::size_t end) const {
  CallSlice all;
  for (; first < std::min(end, slices_.size()); ++first) all.merge(slices_[first]);
  return all;
}

std::vector<std::size_t> Series::filled() const {
  std::vector<std::size_t> places;
  for (std::size_t index = 0; index < slices_.size(); ++index) {
    if (slices_[index].calls > 0) places.push_back(index);
  }
  return places;
}

void SlowCalls::keep_if_long(const Call& call) {
  if (longest.size() == kMostKept && call.time <= longest.back().time) return;
  const auto same = std::find_if(longest.begin(), longest.end(),
                                 [&](const Call& it) { return it.number == call.number; });
  if (same != longest.end()) {
    if (same->time >= call.time) return;
    longest.erase(same);
  }
  if (longest.size() == kMostKept) longest.pop_back();
  const auto is_shorter = [&](const Call& it) { return it.time < call.time; };
  longest.insert(std::find_if(longest.begin(), longest.end(), is_shorter), call);
}

void SlowCalls::merge(const SlowCalls& other) {
  calls += other.calls;
  bursts += other.bursts;
  time += other.time;
  for (const Call& call : other.longest) keep_if_long(call);
}

void History::merge(const History& other) {
  ranks += other.ranks;
  host.merge(other.host);
  device.merge(other.device);
  slow.merge(other.slow);
}

}  // namespace kp
