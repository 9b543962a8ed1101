#pragma once

#include <cstdint>

#include "runtime/base/clock.hpp"

namespace kp {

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
