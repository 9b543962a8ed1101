#pragma once

#include <algorithm>

namespace kp {

/// When a rank writes. A job's ranks share a file system, so large jobs write less often, and in
/// turn.
class Schedule {
 public:
  Schedule(double interval, int rank, int rank_count)
      : interval_(interval),
        period_(std::max(interval, rank_count / kWritesPerSecond)),
        turn_for_a_stall_(rank / kStallsPerSecond),
        next_(interval / 5 + rank / kWritesPerSecond) {}

  double period() const { return period_; }
  bool is_stall(double still_for) const { return still_for >= interval_; }

  /// `time` counts from the start. A stall is written out of turn, but only once in a period.
  bool is_due(double time, double still_for) {
    if (!is_stall(still_for)) has_told_of_stall_ = false;
    const bool is_news =
        !has_told_of_stall_ && is_stall(still_for - turn_for_a_stall_) && time >= next_news_;
    if (!is_news && time < next_) return false;
    if (is_news) next_news_ = time + period_;
    if (time >= next_) next_ = time + period_;
    has_told_of_stall_ = is_stall(still_for);
    return true;
  }

 private:
  static constexpr double kWritesPerSecond = 200;
  static constexpr double kStallsPerSecond = 1000;

  double interval_;
  double period_;
  double turn_for_a_stall_;
  double next_;
  double next_news_ = 0;
  bool has_told_of_stall_ = false;
};

}  // namespace kp
