#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace kp {

/// Several readings of one figure.
class Readings {
 public:
  void add(double value) {
    values_.insert(std::upper_bound(values_.begin(), values_.end(), value), value);
  }
  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  double least() const { return empty() ? 0 : values_.front(); }
  double most() const { return empty() ? 0 : values_.back(); }
  /// The lower of two middle ones, since noise only adds.
  double median() const { return empty() ? 0 : values_[(values_.size() - 1) / 2]; }
  double mean() const {
    return empty()
               ? 0
               : std::accumulate(values_.begin(), values_.end(), 0.0) / static_cast<double>(size());
  }

  double squared_deviations() const {
    const double centre = mean();
    double sum = 0;
    for (const double value : values_) sum += (value - centre) * (value - centre);
    return sum;
  }

 private:
  std::vector<double> values_;
};

}  // namespace kp
