#include <chrono>
#include <ctime>

#include "runtime/base/clock.hpp"
#include "support/test_clock.hpp"

namespace {

std::chrono::nanoseconds reading(clockid_t clock, std::int64_t pretended) {
  return std::chrono::nanoseconds(pretended != 0 ? pretended : kp::time_on(clock));
}

}  // namespace

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(reading(CLOCK_MONOTONIC, kp::test::stopped_time()));
}

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  return time_point(reading(CLOCK_REALTIME, kp::test::pretended_date()));
}
