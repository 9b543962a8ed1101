#pragma once

#include "runtime/base/recent_median.hpp"
#include "runtime/tool/per_thread.hpp"

namespace kp {

/// What recording adds to one thread's launches: how much longer they take in windows than between.
class LaunchCost {
 public:
  void add(const Frame& kernel, bool is_recorded) {
    RecentMedian<7>& recorded = recorded_[*kernel.path];
    if (is_recorded) {
      recorded.add(kernel.own_duration());
      ++kernels_;
    } else if (recorded.count() >= 3) {
      differences_.add(recorded.value() - kernel.own_duration());
      if (differences_.count() % 16 == 0) each_ = std::max<Nanoseconds>(differences_.value(), 0);
    }
  }

  /// Returns what these recorded launches cost. Until there has been a gap to compare with, each is
  /// taken to cost half of the `time` of its call to the driver.
  Nanoseconds count(std::int64_t launches, Nanoseconds time) {
    launches_ += launches;
    time_ += time;
    if (differences_.count() < 16 && launches > 0) each_ = time_ / launches_ / 2;
    return launches * each_;
  }

  /// The root has those that were no Kokkos kernel's.
  Nanoseconds at(const Path& path) const {
    if (path.parent == nullptr) return each_ * std::max<std::int64_t>(launches_ - kernels_, 0);
    const RecentMedian<7>* recorded = recorded_.find(path);
    return recorded != nullptr ? each_ * static_cast<Nanoseconds>(recorded->count()) : 0;
  }

 private:
  PathVector<RecentMedian<7>> recorded_;
  RecentMedian<127> differences_;
  Nanoseconds each_ = 0;
  std::int64_t launches_ = 0;
  std::int64_t kernels_ = 0;
  Nanoseconds time_ = 0;
};

}  // namespace kp
