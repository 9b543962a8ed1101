#include "work_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "support/recording/student.hpp"
#include "runtime/base/clock.hpp"

namespace kp {

double WorkSample::time_for(const Exposure& other) const {
  return time * (is_by_calls() ? ratio(other.calls, exposure.calls)
                               : ratio(other.open_time, exposure.open_time));
}

void WorkEstimate::add_unrecorded(const Exposure& exposure) {
  Exposure& sum = is_in_new_phase_ ? new_phase_ : same_phase_;
  sum = sum + exposure;
}

void WorkEstimate::add_sample(const WorkSample& sample) {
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

void WorkEstimate::settle_between(const WorkSample& before, const WorkSample& after) {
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
  // Noticing the change took about two windows' worth of launches, and more changes may follow it.
  const double unsure =
      std::min({same_phase_.calls, 2 * before.exposure.calls, 2 * after.exposure.calls});
  const Exposure doubtful = new_phase_ + Exposure{unsure, 0};
  doubt_ += std::abs(after.time_for(doubtful) - before.time_for(doubtful));
}

double WorkEstimate::time() const { return time_ + (latest_ ? latest_->time_for(waiting()) : 0); }

std::optional<double> WorkEstimate::margin() const {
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

}  // namespace kp
