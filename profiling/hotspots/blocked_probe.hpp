// A thread that is off the CPU gives no samples, so another one looks at it from time to time.
#pragma once

#include <optional>
#include <string>

#include "sample.hpp"

namespace kp {

class BlockedProbe {
 public:
  explicit BlockedProbe(pid_t thread);

  /// If the thread is blocked, a sample for the time since the last look. It lasts until the next.
  std::optional<Sample> look();

 private:
  Nanoseconds cpu_time() const { return time_on(cpu_clock_of(thread_)); }

  pid_t thread_;
  std::string file_;
  Nanoseconds time_ = now();
  Nanoseconds cpu_time_ = cpu_time();
  Nanoseconds unclaimed_ = 0;  // Its time off the CPU, less that of the samples.
  std::string stack_;
};

}  // namespace kp
