#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/base/clock.hpp"
#include "runtime/base/rarely.hpp"

namespace kp {

/// The steady clock, at a third of its cost for events that come close together. Within 50
/// microseconds of a true reading it adds the processor's cycle counter to that reading; later, it
/// reads the clock again. So errors stay at tens of nanoseconds and never add up.
class ThreadClock {
 public:
  /// Whether the kernel itself trusts the cycle counter across cores and power states.
  static bool cycle_counter_is_reliable();
  void use_cycle_counter(bool use) { uses_cycles_ = use; }

  /// Never goes back. With the cycle counter it never stands still either, since a viewer cannot
  /// tell which of two frames that start together is the outer one.
  Nanoseconds read() {
    const std::uint64_t elapsed = cycles() - anchor_cycles_;
    if (KP_RARELY(elapsed >= window_cycles_)) return read_steady_clock();
    const auto since_anchor = static_cast<Nanoseconds>(elapsed * scaled_cycle_time_ >> kScaleBits);
    return latest_ = std::max(latest_ + 1, anchor_time_ + since_anchor);
  }
  Nanoseconds latest() const { return latest_; }
  /// What the counter is being added to.
  Nanoseconds latest_true_reading() const { return anchor_time_; }

 private:
  static constexpr unsigned kScaleBits = 32;

  static std::uint64_t cycles() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    std::uint64_t count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return 0;
#endif
  }
  Nanoseconds read_steady_clock();

  std::uint64_t anchor_cycles_ = 0;
  std::uint64_t window_cycles_ = 0;
  std::uint64_t scaled_cycle_time_ = 0;
  Nanoseconds anchor_time_ = 0;
  Nanoseconds latest_ = 0;
  std::uint64_t calibration_cycles_ = 0;
  Nanoseconds calibration_time_ = 0;
  bool uses_cycles_ = false;
};

}  // namespace kp
