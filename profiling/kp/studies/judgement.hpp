// Tells a change in time from noise.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace kp {

/// One figure over the runs of a side.
class Readings {
 public:
  void add(double value);
  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  double least() const { return empty() ? 0 : values_.front(); }
  double most() const { return empty() ? 0 : values_.back(); }
  /// The lower of two middle ones, since noise only adds.
  double median() const { return empty() ? 0 : values_[(values_.size() - 1) / 2]; }
  double mean() const;
  double squared_deviations() const;

 private:
  std::vector<double> values_;
};

enum class Ruling : std::uint8_t { none, too_noisy, regression };

struct Judgement {
  Ruling verdict = Ruling::none;
  bool is_improvement = false;
  /// From the least run to the greatest, on the side where that is more; 0 with one run a side.
  double spread = 0;
  std::size_t runs_needed = 0;  ///< On each side, for a verdict.
};

struct TimeEvidence {
  const Readings& before;
  const Readings& after;
  /// Seconds in which other programs had the cores, anywhere in the run. Empty if unknown.
  const Readings& displaced_before;
  const Readings& displaced_after;
  double run_time;
  /// A smaller change does not count, whatever its share.
  double least_change;
  /// The part of the change that the number of calls and the fastest call bear out, if known.
  std::optional<double> steady_change;
};

Judgement judge_time(const TimeEvidence& evidence, double tolerance);

}  // namespace kp
