// Where the threads that do the work may run, how long they waited for a core, and how fast it ran.
#pragma once

#include <array>
#include <map>

#include "formats/profile/profile.hpp"

namespace kp {

class CoreUse {
 public:
  /// Times a fixed loop of a few microseconds. One thread at a time may call it.
  void take_pace(Nanoseconds age);
  /// Fills in what a rank has of its cores, for the time since this was made. Needs a pause.
  void describe(RankProfile& rank) const;

 private:
  /// Seconds, by the scheduler's count.
  struct Times {
    double running = 0;
    double waiting = 0;
  };

  static std::map<pid_t, Times> read_times();

  const std::map<pid_t, Times> at_start_ = read_times();
  Nanoseconds paced_until_ = 0;
  double weighted_paces_ = 0;
  std::array<double, 4> latest_paces_{};
  std::size_t paces_ = 0;
  double best_pace_ = 0;
};

}  // namespace kp
