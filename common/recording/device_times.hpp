#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "profile/profile.hpp"
#include "recording/call_times.hpp"

namespace kp {

/// The time in which a device did anything, from spans that overlap and come in any order.
class BusyTime {
 public:
  void add(Nanoseconds start, Nanoseconds stop);
  Nanoseconds busy() const { return busy_; }
  Nanoseconds span() const { return spans_.empty() ? 0 : spans_.back().second - first_; }

 private:
  static constexpr std::size_t kRememberedSpans = 1U << 16U;

  std::deque<std::pair<Nanoseconds, Nanoseconds>> spans_;  // Sorted and disjoint.
  Nanoseconds forgotten_until_ = 0;
  Nanoseconds first_ = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds busy_ = 0;
};

/// Adds up published device activity by call path.
class DeviceTimes {
 public:
  void add(const DeviceActivity& activity);

  // Both need a pause.
  void add_to(MergedPaths& paths) const;
  std::map<std::string, DeviceProfile> devices(const Run& run) const;

 private:
  struct Device {
    BusyTime time;
    std::uint64_t unattributed = 0;
  };

  std::mutex mutex_;
  std::map<std::pair<const Thread*, const Path*>, DeviceUse> by_path_;
  std::map<std::uint32_t, Device> devices_;
};

/// A line for each device: how long it was busy and idle, and what was lost.
std::string device_lines(const std::map<std::string, DeviceProfile>& devices, std::size_t ranks);

}  // namespace kp
