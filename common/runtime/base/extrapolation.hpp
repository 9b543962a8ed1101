#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/base/clock.hpp"

namespace kp {

/// What a few far longer calls add to a total.
struct Outliers {
  double sum = 0;
  double squares = 0;

  void add(double more) {
    sum += more;
    squares += more * more;
  }
  /// One or two are more likely interrupts than the program's habit.
  double at_least() const { return std::max(sum - 1.5 * std::sqrt(squares), 0.0); }
  double if_habitual() const { return at_least() > 0 ? sum : 0; }
};

/// The total of the calls between samples. Where the rate varies, a plain mean would favour the
/// stretches that were sampled most, so each sample stands for the calls since the one before.
class Extrapolation {
 public:
  void add(double skipped, double value) {
    // Neighbours differ by chance alone, even in a program with phases.
    const double scatter = samples_++ > 0 ? (value - latest_) * (value - latest_) / 2 : 0;
    total_ += skipped * value;
    variance_ += skipped * (skipped + 1) * scatter;
    scatter_ += (skipped + 1) * scatter;
    calls_ += skipped + 1;
    latest_ = value;
  }

  std::uint64_t samples() const { return samples_; }
  double latest() const { return latest_; }
  /// The variance of one call, times their number.
  double scatter() const { return scatter_; }

  // `rest` are the calls since the latest sample.
  double total(double rest) const { return total_ + rest * latest_; }
  double variance(double rest) const {
    return variance_ + rest * (rest + 1) * ratio(scatter_, calls_);
  }

 private:
  std::uint64_t samples_ = 0;
  double calls_ = 0;
  double latest_ = 0;
  double total_ = 0;
  double scatter_ = 0;
  double variance_ = 0;
};

}  // namespace kp
