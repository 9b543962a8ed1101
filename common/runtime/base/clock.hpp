#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace kp {

/// A reading of the steady clock, or the difference of two.
using Nanoseconds = std::int64_t;

template <class Clock = std::chrono::steady_clock>
Nanoseconds now() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

inline Nanoseconds time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

constexpr double seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }

/// Zero for a zero divisor: programs that trap floating-point exceptions would die of it.
constexpr double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace kp
