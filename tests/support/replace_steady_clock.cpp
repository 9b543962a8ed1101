#include <chrono>
#include <ctime>

#include "support/test_clock.hpp"

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  if (const std::int64_t stopped = kp::test::stopped_time(); stopped != 0) {
    return time_point(nanoseconds(stopped));
  }
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time_point(seconds(time.tv_sec) + nanoseconds(time.tv_nsec));
}
