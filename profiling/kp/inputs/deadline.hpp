#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace kp {

/// When to stop reading files. By default it never comes.
class Deadline {
 public:
  Deadline() = default;
  explicit Deadline(double seconds_from_now)
      : time_(Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                 std::chrono::duration<double>(seconds_from_now))) {}

  bool is_set() const { return time_ != Clock::time_point::max(); }
  bool has_passed() const { return Clock::now() > time_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point time_ = Clock::time_point::max();
};

/// Files up to this number are read whatever the time.
inline constexpr std::size_t kAlwaysRead = 16;

/// The first, the middle one, the quarters, and so on: wherever reading stops, it has had an even
/// sample.
template <class T>
std::vector<T> evenly_ordered(const std::vector<T>& all) {
  std::vector<T> ordered(all.begin(), all.begin() + (all.empty() ? 0 : 1));
  std::size_t stride = 1;
  while (stride < all.size()) stride *= 2;
  for (; stride > 1; stride /= 2) {
    for (std::size_t index = stride / 2; index < all.size(); index += stride)
      ordered.push_back(all[index]);
  }
  return ordered;
}

}  // namespace kp
