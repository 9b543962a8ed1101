#pragma once

#include "runtime/base/recent_median.hpp"
#include "runtime/tool/per_thread.hpp"

namespace kp {

/// What recording adds to one thread's launches: how much longer they take in windows than between.
class LaunchCost {
 public:
  void add(const Frame& kernel, bool is_recorded) {
    OfPath& it = paths_[*kernel.path];
    if (is_recorded) {
      it.recorded.add(kernel.own_duration());
      if (it.recorded.count() % 4 == 0) quickest_ = std::min(quickest_, it.recorded.value());
    } else if (it.recorded.count() >= 3) {
      differences_.add(it.recorded.value() - kernel.own_duration());
      if (differences_.count() % 16 == 0)
        measured_ = std::max<Nanoseconds>(differences_.value(), 0);
    }
  }

  /// Until there has been a gap to compare with, it is taken to be a third of a launch.
  Nanoseconds each() const {
    return measured_.value_or(quickest_ != INT64_MAX ? quickest_ / 3 : 0);
  }

  Nanoseconds at(const Path& path) const {
    const OfPath* it = paths_.find(path);
    return it != nullptr ? each() * static_cast<Nanoseconds>(it->recorded.count()) : 0;
  }

 private:
  struct OfPath {
    RecentMedian<7> recorded;
  };

  PathVector<OfPath> paths_;
  RecentMedian<127> differences_;
  Nanoseconds quickest_ = INT64_MAX;
  std::optional<Nanoseconds> measured_;
};

}  // namespace kp
