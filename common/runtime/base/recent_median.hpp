#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "runtime/base/clock.hpp"

namespace kp {

/// The median of the latest few times, which an interrupt in one of them does not move.
template <std::size_t Size>
class RecentMedian {
 public:
  void add(Nanoseconds time) { times_[count_++ % Size] = time; }
  /// Of all that were added.
  std::size_t count() const { return count_; }

  /// The lower of two middle ones; 0 if there are none.
  Nanoseconds value() const {
    if (count_ == 0) return 0;
    std::array<Nanoseconds, Size> sorted = times_;
    const std::size_t size = std::min(count_, Size);
    Nanoseconds* middle = sorted.data() + (size - 1) / 2;
    std::nth_element(sorted.data(), middle, sorted.data() + size);
    return *middle;
  }

 private:
  std::array<Nanoseconds, Size> times_{};
  std::size_t count_ = 0;
};

}  // namespace kp
