#include "support/recording/device_times.hpp"

#include <algorithm>

#include "support/device/device_details.hpp"

namespace kp {
namespace {

template <class Spans>
auto first_reaching(Spans& spans, Nanoseconds time) {
  return std::lower_bound(spans.begin(), spans.end(), time,
                          [](const BusySpan& span, Nanoseconds it) { return span.stop < it; });
}

BusySpan both(const BusySpan& earlier, const BusySpan& later) {
  return {earlier.start, later.stop, earlier.busy + later.busy};
}

}  // namespace

void BusyTime::add(Nanoseconds start, Nanoseconds stop) {
  first_ = std::min(first_, start);
  if (!older_.empty()) start = std::max(start, older_.back().stop);
  if (stop <= start) return;
  const auto first = first_reaching(spans_, start);
  auto last = first;
  for (; last != spans_.end() && last->start <= stop; ++last) {
    busy_ -= last->busy;
    start = std::min(start, last->start);
    stop = std::max(stop, last->stop);
  }
  spans_.insert(spans_.erase(first, last), {start, stop, stop - start});
  busy_ += stop - start;
  if (spans_.size() > kRememberedSpans) {
    join_to_older(spans_.front());
    spans_.pop_front();
  }
}

void BusyTime::join_to_older(const BusySpan& span) {
  if (older_count_++ % joined_in_each_ != 0) {
    older_.back() = both(older_.back(), span);
    return;
  }
  if (older_.size() == kRememberedSpans) {
    for (std::size_t i = 0; i < kRememberedSpans / 2; ++i)
      older_[i] = both(older_[2 * i], older_[2 * i + 1]);
    older_.resize(kRememberedSpans / 2);
    joined_in_each_ *= 2;
  }
  older_.push_back(span);
}

std::vector<BusySpan> BusyTime::between(Nanoseconds from, Nanoseconds to) const {
  std::vector<BusySpan> found;
  for (const std::deque<BusySpan>* spans : {&older_, &spans_}) {
    for (auto span = first_reaching(*spans, from); span != spans->end() && span->start < to; ++span)
      found.push_back(*span);
  }
  return found;
}

Nanoseconds DeviceTimes::latest_record() const {
  const std::lock_guard lock(mutex_);
  return any_device_.latest();
}

std::vector<BusySpan> DeviceTimes::busy_spans(Nanoseconds from, Nanoseconds to) const {
  const std::lock_guard lock(mutex_);
  return any_device_.between(from, to);
}

void DeviceTimes::device_activity(const DeviceActivity& activity) {
  if (!context_.sees(activity.path)) return;
  const double time = seconds(activity.stop - activity.start);
  const bool is_transfer = activity.type != DeviceActivity::Type::kernel;
  const std::lock_guard lock(mutex_);
  by_path_[{activity.thread, activity.path}].merge(
      {1, time, is_transfer ? time : 0, activity.bytes});
  Device& device = devices_[activity.device];
  device.time.add(activity.start, activity.stop);
  device.sum_of_times += time;
  any_device_.add(activity.start, activity.stop);
  if (activity.path == nullptr) ++device.unattributed;
}

std::optional<NodeId> DeviceTimes::node_of(const MergedPaths& paths, const Thread* thread,
                                           const Path* path) const {
  if (!context_.sees(path)) return std::nullopt;
  return path != nullptr ? paths.node_of(*thread, *path) : kRoot;
}

void DeviceTimes::add_to(MergedPaths& paths) const {
  const auto add = [&](const Thread* thread, const Path* path, const DeviceUse& use) {
    const std::optional<NodeId> node = node_of(paths, thread, path);
    if (!node) return;
    paths.tree[*node].device.merge(use);
    for (; path != nullptr && path->parent != nullptr && path->kind != Kind::region;
         path = path->parent)
      paths.times_of(*thread, *path).device_time += use.time;
  };
  for (const auto& [place, use] : by_path_) add(place.first, place.second, use);
  context_.run.services.for_each<DeviceDetails>([&](const DeviceDetails& source) {
    for (const UnrecordedWork& work : source.unrecorded_work())
      add(work.thread, work.path, work.use);
  });
}

GpuProfile DeviceTimes::details(const MergedPaths& paths) const {
  const DeviceDetails* source = context_.run.services.find<DeviceDetails>();
  if (source == nullptr) return {};
  return source->details(
      [&](const Thread* thread, const Path* path) { return node_of(paths, thread, path); });
}

std::map<std::string, DeviceProfile> DeviceTimes::devices() const {
  std::map<std::uint32_t, double> unrecorded;
  Nanoseconds latest_launch = 0;
  const DeviceDetails* details = context_.run.services.find<DeviceDetails>();
  if (details != nullptr) {
    latest_launch = details->latest_unrecorded_launch();
    for (const UnrecordedWork& work : details->unrecorded_work()) {
      if (context_.sees(work.path) && (work.device || !devices_.empty()))
        unrecorded[work.device ? *work.device : devices_.begin()->first] += work.use.time;
    }
  }
  std::map<std::string, DeviceProfile> named;
  for (const auto& [number, device] : devices_) {
    DeviceProfile& it = named[formatted("GPU {}", number)];
    it = {seconds(device.time.busy()), seconds(device.time.span()), device.unattributed, 0};
    const auto missed = unrecorded.find(number);
    if (missed == unrecorded.end()) continue;
    it.estimated = true;
    it.span += seconds(std::max<Nanoseconds>(latest_launch - device.time.latest(), 0));
    // Streams are taken to overlap as much as they did while recorded.
    it.busy = std::min(it.busy + missed->second * ratio(it.busy, device.sum_of_times), it.span);
  }
  for (const auto& [number, time] : unrecorded) {
    if (devices_.count(number) != 0) continue;
    const double span = seconds(latest_launch - context_.run.start);
    named[formatted("GPU {}", number)] = {time, std::max(span, time), 0, 0, 1, true};
  }
  // Lost records do not say whose they were.
  context_.run.services.for_each<DeviceSource>([&](const DeviceSource& source) {
    if (source.dropped_records == 0) return;
    (named.empty() ? named["GPU 0"] : named.begin()->second).dropped += source.dropped_records;
  });
  return named;
}

std::string device_lines(const std::map<std::string, DeviceProfile>& devices) {
  std::string lines;
  for (const auto& [name, device] : devices) {
    const double count = device.ranks;
    append(lines,
           "{}: busy {:g} seconds, idle {:g} seconds; {} operations unattributed, {} dropped\n",
           name, device.busy / count, (device.span - device.busy) / count, device.unattributed,
           device.dropped);
    if (device.estimated) lines += "ESTIMATED: not all launches were recorded; counts are exact\n";
  }
  return lines;
}

}  // namespace kp
