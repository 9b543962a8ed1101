#include "recording/device_times.hpp"

#include <algorithm>

namespace kp {

void BusyTime::add(Nanoseconds start, Nanoseconds stop) {
  first_ = std::min(first_, start);
  start = std::max(start, forgotten_until_);
  if (stop <= start) return;
  const auto first =
      std::lower_bound(spans_.begin(), spans_.end(), start,
                       [](const auto& span, Nanoseconds time) { return span.second < time; });
  auto last = first;
  for (; last != spans_.end() && last->first <= stop; ++last) {
    busy_ -= last->second - last->first;
    start = std::min(start, last->first);
    stop = std::max(stop, last->second);
  }
  spans_.insert(spans_.erase(first, last), {start, stop});
  busy_ += stop - start;
  if (spans_.size() > kRememberedSpans) {
    forgotten_until_ = spans_.front().second;
    spans_.pop_front();
  }
}

void DeviceTimes::add(const DeviceActivity& activity) {
  const double time = seconds(activity.stop - activity.start);
  const bool is_transfer = activity.type != DeviceActivity::Type::kernel;
  const std::lock_guard lock(mutex_);
  by_path_[{activity.thread, activity.path}].merge(
      {1, time, is_transfer ? time : 0, activity.bytes});
  Device& device = devices_[activity.device];
  device.time.add(activity.start, activity.stop);
  if (activity.path == nullptr) ++device.unattributed;
}

void DeviceTimes::add_to(MergedPaths& paths) const {
  for (const auto& [place, use] : by_path_) {
    paths.tree[place.second != nullptr ? paths.node_of(*place.first, *place.second) : kRoot]
        .device.merge(use);
  }
}

std::map<std::string, DeviceProfile> DeviceTimes::devices(const Run& run) const {
  std::map<std::string, DeviceProfile> named;
  for (const auto& [number, device] : devices_) {
    named[formatted("GPU {}", number)] = {seconds(device.time.busy()), seconds(device.time.span()),
                                          device.unattributed, 0};
  }
  // Lost records do not say whose they were.
  if (run.dropped_device_records > 0)
    (named.empty() ? named["GPU 0"] : named.begin()->second).dropped = run.dropped_device_records;
  return named;
}

std::string device_lines(const std::map<std::string, DeviceProfile>& devices, std::size_t ranks) {
  std::string lines;
  const auto count = static_cast<double>(ranks);
  for (const auto& [name, device] : devices) {
    append(lines,
           "{}: busy {:g} seconds, idle {:g} seconds; {} operations unattributed, {} dropped\n",
           name, device.busy / count, (device.span - device.busy) / count, device.unattributed,
           device.dropped);
  }
  return lines;
}

}  // namespace kp
