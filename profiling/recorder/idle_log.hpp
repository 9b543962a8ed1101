#pragma once

#include <vector>

#include "support/device/device_details.hpp"
#include "support/recording/device_times.hpp"

namespace kp {

/// How long the devices were idle while one thread was in each of its call paths. A device's
/// records come late, so the thread's moves are logged, and matched with them later.
class IdleLog {
 public:
  IdleLog(const DeviceTimes& devices, const DeviceDetails* source, Nanoseconds start);

  /// `path` was innermost from the end of the previous stay.
  void add_stay(const Path& path, Nanoseconds until) {
    const bool was_recorded = is_recorded_;
    is_recorded_ = source_ == nullptr || source_->is_recording.load(std::memory_order_relaxed);
    Tally& tally = is_recorded_ && was_recorded ? tallies_[path].recorded : tallies_[path].missed;
    ++tally.count;
    tally.time += until - latest_;
    latest_ = until;
    if (!is_recorded_) return;
    stays_.push_back({until, was_recorded ? path.index : kBetweenWindows});
    if (stays_.size() == kCapacity) settle(kCapacity / 2, devices_->latest_record());
  }

  /// By path index, taking it that all records have come. Between windows it is an estimate.
  std::vector<double> idle_seconds(const Thread& thread) const;

 private:
  static constexpr std::size_t kCapacity = 1U << 16U;

  static constexpr std::uint32_t kBetweenWindows = UINT32_MAX;

  struct Tally {
    std::uint64_t count = 0;
    Nanoseconds time = 0;
  };
  struct Tallies {
    Tally recorded;
    Tally missed;
  };
  struct Stay {
    Nanoseconds until;
    std::uint32_t path;
  };

  /// Matches the oldest `count` stays; those after `known_until` can only be pooled.
  void settle(std::size_t count, Nanoseconds known_until);
  void settle_pool();

  const DeviceTimes* devices_;
  const DeviceDetails* source_;
  bool is_recorded_ = true;
  Nanoseconds latest_;
  PathVector<Tallies> tallies_;
  std::vector<Stay> stays_;
  Nanoseconds settled_until_;
  std::vector<double> idle_;
  // Stays that had to leave the log before their records came. They share the idle time of their
  // stretch in proportion.
  Nanoseconds pooled_time_ = 0;
  std::vector<double> pooled_;
};

}  // namespace kp
