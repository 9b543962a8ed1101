#include <chrono>
#include <ctime>

#include "support/test_clock.hpp"

namespace {

std::chrono::nanoseconds time_on(clockid_t clock, std::int64_t stopped) {
  if (stopped != 0) return std::chrono::nanoseconds(stopped);
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(time_on(CLOCK_MONOTONIC, kp::test::stopped_time()));
}

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  return time_point(time_on(CLOCK_REALTIME, kp::test::pretended_date()));
}
