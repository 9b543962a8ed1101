#pragma once

#include <vector>

#include "recording/device_times.hpp"

namespace kp {

/// How long the devices were idle while one thread was in each of its call paths. A device's
/// records come late, so the thread's moves are logged, and matched with them later.
class IdleLog {
 public:
  IdleLog(const DeviceTimes& devices, Nanoseconds start);

  /// `path` was innermost from the end of the previous stay.
  void add_stay(const Path& path, Nanoseconds until) {
    stays_.push_back({until, path.index});
    if (stays_.size() == kCapacity) settle(kCapacity / 2, devices_->latest_record());
  }

  /// By path index, taking it that all records have come.
  std::vector<double> idle_seconds() const;

 private:
  static constexpr std::size_t kCapacity = 1U << 16U;

  struct Stay {
    Nanoseconds until;
    std::uint32_t path;
  };

  /// Matches the oldest `count` stays; those after `known_until` can only be pooled.
  void settle(std::size_t count, Nanoseconds known_until);
  void settle_pool();

  const DeviceTimes* devices_;
  std::vector<Stay> stays_;
  Nanoseconds settled_until_;
  std::vector<double> idle_;
  // Stays that had to leave the log before their records came. They share the idle time of their
  // stretch in proportion.
  Nanoseconds pooled_time_ = 0;
  std::vector<double> pooled_;
};

}  // namespace kp
