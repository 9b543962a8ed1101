// Where the threads that do the work may run, and how long they waited for a core.
#pragma once

#include <map>

#include "formats/profile/profile.hpp"

namespace kp {

class CoreUse {
 public:
  /// Fills in `cpus`, `host_cpus` and `time_without_core`, for the time since this was made.
  void describe(RankProfile& rank) const;

 private:
  /// Seconds, by the scheduler's count.
  struct Times {
    double running = 0;
    double waiting = 0;
  };

  static std::map<pid_t, Times> read_times();

  const std::map<pid_t, Times> at_start_ = read_times();
};

}  // namespace kp
