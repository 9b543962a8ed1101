// The device time of one call path between windows, from what the windows round it recorded.
#pragma once

#include <cstdint>
#include <optional>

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
  double time_for(const Exposure& other) const;
};

/// Launches count at the mean of the windows before and after them. Where a new phase came between,
/// those on each side of it count at the window on their side.
class WorkEstimate {
 public:
  void add_unrecorded(const Exposure& exposure);
  void note_new_phase() { is_in_new_phase_ = true; }
  void add_sample(const WorkSample& sample);

  const std::optional<WorkSample>& latest() const { return latest_; }
  /// What has not been recorded since the latest sample, or since the start.
  Exposure waiting() const { return same_phase_ + new_phase_; }

  /// These two take what is waiting to be like the latest sample, and leave it out if there is
  /// none.
  double time() const;
  /// Half the width of the 95% interval. It needs two windows of one phase.
  std::optional<double> margin() const;

 private:
  void settle_between(const WorkSample& before, const WorkSample& after);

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
