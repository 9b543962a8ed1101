// The device time of one call path between windows, from what the windows round it recorded.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "runtime/base/clock.hpp"
#include "support/recording/student.hpp"

namespace kp {

/// How much a path was in use.
struct Exposure {
  double calls = 0;
  double open_time = 0;  ///< In seconds. Only for regions, which may outlast any window.

  bool any() const { return calls > 0 || open_time > 0; }
  Exposure operator+(const Exposure& other) const {
    return {calls + other.calls, open_time + other.open_time};
  }
  Exposure operator-(const Exposure& other) const {
    return {calls - other.calls, open_time - other.open_time};
  }
};

/// What one window saw of a path.
struct WorkSample {
  Exposure exposure;
  double time = 0;  ///< On the device.

  /// A region with few calls is scaled by the time for which it was open.
  bool is_by_calls() const { return exposure.open_time == 0 || exposure.calls >= 4; }

  double time_for(const Exposure& other) const {
    return time * (is_by_calls() ? ratio(other.calls, exposure.calls)
                                 : ratio(other.open_time, exposure.open_time));
  }
};

/// Launches count at the mean of the windows before and after them. Where a new phase came between,
/// those on each side of it count at the window on their side.
class WorkEstimate {
 public:
  void add_unrecorded(const Exposure& exposure) {
    Exposure& sum = is_in_new_phase_ ? new_phase_ : same_phase_;
    sum = sum + exposure;
  }

  void note_new_phase() { is_in_new_phase_ = true; }

  void add_sample(const WorkSample& sample) {
    if (!sample.exposure.any()) return;
    const double earlier_time = time_;
    if (latest_) {
      settle_between(*latest_, sample);
    } else {
      time_ += sample.time_for(waiting());
    }
    const double added = time_ - earlier_time;
    squared_gap_times_ += added * added;
    is_rough_ = is_rough_ || (added > 0 && !sample.is_by_calls());
    latest_ = sample;
    same_phase_ = new_phase_ = {};
    is_in_new_phase_ = false;
  }

  const std::optional<WorkSample>& latest() const { return latest_; }
  /// What has not been recorded since the latest sample, or since the start.
  Exposure waiting() const { return same_phase_ + new_phase_; }

  /// These two take what is waiting to be like the latest sample, and leave it out if there is
  /// none.
  double time() const { return time_ + (latest_ ? latest_->time_for(waiting()) : 0); }

  /// Half the width of the 95% interval. It needs two windows of one phase.
  std::optional<double> margin() const {
    if (!latest_) return std::nullopt;
    if (time() == 0) return 0;
    const double open_end = latest_->time_for(waiting());
    if (pairs_ == 0 || is_rough_ || latest_->time_for(new_phase_) > 0 ||
        (open_end > 0 && !latest_->is_by_calls()))
      return std::nullopt;
    // A gap's mean differs from its estimate by its own scatter and by that of the windows.
    const double variance =
        2 * relative_variances_ / pairs_ * (squared_gap_times_ + open_end * open_end);
    return t_quantile(pairs_) * std::sqrt(variance) + doubt_;
  }

 private:
  void settle_between(const WorkSample& before, const WorkSample& after) {
    const double expected = before.time_for(after.exposure);
    const double difference = ratio(std::abs(after.time - expected), (after.time + expected) / 2);
    if (!is_in_new_phase_ || difference < 0.1) {
      time_ += (before.time_for(waiting()) + after.time_for(waiting())) / 2;
      if (!waiting().any()) return;
      ++pairs_;
      relative_variances_ += difference * difference / 2;
      return;
    }
    time_ += before.time_for(same_phase_) + after.time_for(new_phase_);
    // Noticing the change took about two windows' worth of launches, and more changes may follow
    // it.
    const double unsure =
        std::min({same_phase_.calls, 2 * before.exposure.calls, 2 * after.exposure.calls});
    const Exposure doubtful = new_phase_ + Exposure{unsure, 0};
    doubt_ += std::abs(after.time_for(doubtful) - before.time_for(doubtful));
  }

  std::optional<WorkSample> latest_;
  Exposure same_phase_;
  Exposure new_phase_;
  bool is_in_new_phase_ = false;

  double time_ = 0;
  double squared_gap_times_ = 0;
  double doubt_ = 0;  // From launches whose phase is not certain.
  bool is_rough_ = false;
  // How much neighbouring windows of one phase differ, as a share of their mean.
  std::uint32_t pairs_ = 0;
  double relative_variances_ = 0;
};

}  // namespace kp
