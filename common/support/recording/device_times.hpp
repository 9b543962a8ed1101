#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "formats/profile/profile.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

struct BusySpan {
  Nanoseconds start;
  Nanoseconds stop;
  Nanoseconds busy;  ///< Less than its length, if it stands for several.
};

/// The time in which a device did anything, from spans that overlap and come in any order.
class BusyTime {
 public:
  void add(Nanoseconds start, Nanoseconds stop);
  Nanoseconds busy() const { return busy_; }
  Nanoseconds span() const { return spans_.empty() ? 0 : latest() - first_; }
  Nanoseconds latest() const { return spans_.empty() ? 0 : spans_.back().stop; }
  /// In order. The latest 65,536 are exact; earlier ones are joined, more of them as the run goes
  /// on.
  std::vector<BusySpan> between(Nanoseconds from, Nanoseconds to) const;

 private:
  static constexpr std::size_t kRememberedSpans = 1U << 16U;

  void join_to_older(const BusySpan& span);

  std::deque<BusySpan> spans_;  // Sorted and disjoint.
  std::deque<BusySpan> older_;
  std::uint64_t older_count_ = 0;
  std::uint64_t joined_in_each_ = 1;
  Nanoseconds first_ = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds busy_ = 0;
};

/// Adds up published device activity by call path.
class DeviceTimes final : public DeviceListener {
 public:
  explicit DeviceTimes(Context context) : context_(std::move(context)) {
    context_.run.services.offer<DeviceListener>(*this);
  }

  void device_activity(const DeviceActivity& activity) override;

  // Of all devices together.
  Nanoseconds latest_record() const;
  std::vector<BusySpan> busy_spans(Nanoseconds from, Nanoseconds to) const;

  // These need a pause, and include the source's estimates of what it did not record.
  void add_to(MergedPaths& paths) const;
  GpuProfile details(const MergedPaths& paths) const;
  std::map<std::string, DeviceProfile> devices() const;

 private:
  struct Device {
    BusyTime time;
    double sum_of_times = 0;
    std::uint64_t unattributed = 0;
  };

  std::optional<NodeId> node_of(const MergedPaths& paths, const Thread* thread,
                                const Path* path) const;

  Context context_;
  mutable std::mutex mutex_;
  BusyTime any_device_;
  std::map<std::pair<const Thread*, const Path*>, DeviceUse> by_path_;
  std::map<std::uint32_t, Device> devices_;
};

/// A line for each device: how long it was busy and idle, and what was lost.
std::string device_lines(const std::map<std::string, DeviceProfile>& devices);

}  // namespace kp
