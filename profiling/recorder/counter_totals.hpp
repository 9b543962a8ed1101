#pragma once

#include <map>
#include <mutex>

#include "formats/profile/profile.hpp"
#include "runtime/tool/common_services.hpp"

namespace kp {

/// Sums up the counters that other tools publish, for the profile.
class CounterTotals final : public CounterListener {
 public:
  explicit CounterTotals(const Run& run) : run_(run) { run.services.offer<CounterListener>(*this); }

  void counter(const Counter& counter) override {
    const std::string name(counter.name);
    const double value = counter.value;
    const std::lock_guard lock(mutex_);
    if (totals_.size() >= kMostNames && totals_.count(name) == 0)
      return warn_of_too_many_counters(run_, name);
    CounterProfile& totals = totals_[name];
    totals.merge({std::string(counter.unit), 1, value, value, value, value});
    totals.last = value;
  }

  std::map<std::string, CounterProfile> totals() const {
    const std::lock_guard lock(mutex_);
    return totals_;
  }

 private:
  const Run& run_;
  mutable std::mutex mutex_;
  std::map<std::string, CounterProfile> totals_;
};

}  // namespace kp
