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

  /// Before the stays that lead up to an event. The GPU's idling while we hold the thread up for
  /// long says nothing of the program, so those stays count like the ones between windows.
  void note_stalls(Nanoseconds stalled) {
    constexpr Nanoseconds kLongStall = 1'000'000;
    is_stalled_ = stalled - std::exchange(stalled_, stalled) >= kLongStall;
  }

  /// `path` was innermost from the end of the previous stay.
  void add_stay(const Path& path, Nanoseconds until) {
    const bool was_recorded = std::exchange(
        is_recorded_, source_ == nullptr || source_->is_recording.load(std::memory_order_relaxed));
    const Nanoseconds time = until - std::exchange(latest_, until);
    const bool is_disturbed = std::exchange(was_stalled_, is_stalled_) || is_stalled_;
    if (!is_recorded_) return;
    if (was_recorded && !is_disturbed) {
      ++recorded_[path].count;
      recorded_[path].time += time;
    }
    stays_.push_back({until, !was_recorded  ? kBetweenWindows
                             : is_disturbed ? kLeftOut
                                            : path.index});
    if (stays_.size() == kCapacity) settle(kCapacity / 2, devices_->latest_record());
  }

  /// By path index, taking it that all records have come. Between windows it is an estimate.
  std::vector<double> idle_seconds(const Thread& thread, const MergedPaths& paths) const;

 private:
  static constexpr std::size_t kCapacity = 1U << 16U;

  static constexpr std::uint32_t kBetweenWindows = UINT32_MAX;
  static constexpr std::uint32_t kLeftOut = UINT32_MAX - 1;

  struct Tally {
    std::uint64_t count = 0;
    Nanoseconds time = 0;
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
  bool is_stalled_ = false;
  bool was_stalled_ = false;
  Nanoseconds stalled_ = 0;
  PathVector<Tally> recorded_;
  std::vector<Stay> stays_;
  Nanoseconds settled_until_;
  std::vector<double> idle_;
  // Stays that had to leave the log before their records came. They share the idle time of their
  // stretch in proportion.
  Nanoseconds pooled_time_ = 0;
  std::vector<double> pooled_;
};

}  // namespace kp
