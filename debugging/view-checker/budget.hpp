#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/base/clock.hpp"

namespace kp::check {

/// Bounds work that only makes a report more exact. The first `free_work` is always done, so a
/// small program gets the same report on any machine. After that it may take a share of the run.
class Budget {
 public:
  explicit Budget(std::uint64_t free_work) : free_work_(free_work) {}

  bool allows(int percent) const { return work_ < free_work_ || time_left(percent) > 0; }
  Nanoseconds time_left(int percent) const { return (now() - start_) / 100 * percent - spent_; }
  std::uint64_t work() const { return work_; }
  std::uint64_t free_work() const { return free_work_ - std::min(work_, free_work_); }

  void charge(std::uint64_t work, Nanoseconds time) {
    work_ += work;
    spent_ += time;
  }
  /// For work that is needed all the time: a debt would bring a long stretch without any.
  void charge_beyond_free(std::uint64_t work, Nanoseconds time) {
    charge(work, work_ < free_work_ ? 0 : time);
  }

 private:
  const std::uint64_t free_work_;
  const Nanoseconds start_ = now();
  std::uint64_t work_ = 0;
  Nanoseconds spent_ = 0;
};

}  // namespace kp::check
