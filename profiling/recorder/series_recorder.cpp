#include "series_recorder.hpp"

#include <algorithm>
#include <cmath>

namespace kp {
namespace {

constexpr std::size_t kMostTracks = 1024;  // For each thread, and for the devices; 2.5 kB each.
constexpr std::size_t kMostStored = 64;
constexpr double kLeastStoredShare = 0.005;

/// The calls of a path so far, but for the untimed ones since its latest sample.
std::uint64_t calls_of(const Path& path, const PathTimes& times) {
  return times.count + (path.sample != nullptr ? path.sample->settled_calls() : 0);
}

/// Their time, but for our own stalls, which would pass for slow calls.
Nanoseconds time_of(const Path& path, const PathTimes& times) {
  return times.total - times.stalled + (path.sample != nullptr ? path.sample->settled_time() : 0);
}

}  // namespace

SeriesRecorder::SeriesRecorder(const Context& context) : context_(context), tracks_(context.run) {
  context.run.services.offer<DeviceListener>(*this);
}

// The fewer tracks are left, the more a path must show for itself. So a set-up with thousands of
// small paths leaves room for the loop that follows.
bool SeriesRecorder::admits(std::size_t tracks, const Frame& ended, const CallSlice& slice) const {
  if (tracks < kMostTracks / 4) return true;
  if (tracks < kMostTracks / 2 && ended.path->calls >= 16) return true;
  const Nanoseconds width = Nanoseconds{1} << Series::width_at(ended.stop - context_.run.start);
  return tracks < kMostTracks && ended.path->calls >= 4 && slice.time >= seconds(width) / 200;
}

void SeriesRecorder::start_slice(const Frame& ended, PathTimes& times, Tracks& tracks) const {
  const Nanoseconds start = context_.run.start;
  Gauge& gauge = tracks.gauges[*ended.path];
  const std::uint64_t earlier_calls = calls_of(*ended.path, times) - 1;
  const Nanoseconds earlier_time = time_of(*ended.path, times) - ended.own_duration();
  const CallSlice full = gauge.slice(earlier_calls, earlier_time, times.bounds.least);
  if (gauge.track == nullptr && full.calls > 0 && admits(tracks.all.size(), ended, full)) {
    gauge.track = &tracks.all.emplace_back();
    gauge.track->path = ended.path;
    gauge.track->history.host.reserve();
    gauge.track->history.slow.longest.reserve(SlowCalls::kMostKept);
  }
  if (Track* track = gauge.track) {
    track->history.host.add(times.bounds.until - 1 - start, full);
    track->recent.at(track->closed_slices++ % track->recent.size()) = full.each();
    auto sorted = track->recent;
    std::sort(sorted.begin(), sorted.end());
    if (track->closed_slices >= sorted.size())
      gauge.slow_above = std::llround(SlowCalls::kFactor * 1e9 * sorted[sorted.size() / 2]);
  }
  const Nanoseconds since_start = std::max<Nanoseconds>(ended.stop - start, 0);
  const int width = Series::width_at(since_start);
  times.bounds = {start + (((since_start >> width) + 1) << width), kNever, 0};
  gauge = {gauge.slow_above, earlier_calls, earlier_time, 0, gauge.track};
}

void SeriesRecorder::attend_to(const Frame& ended, PathTimes& times) {
  if (!contains(kKinds, ended.kind())) {
    times.bounds = {kNever, 0, kNever};
    return;
  }
  Tracks& tracks = tracks_.of(*ended.thread);
  if (ended.stop >= times.bounds.until) start_slice(ended, times, tracks);
  Gauge& gauge = tracks.gauges[*ended.path];
  const Nanoseconds duration = ended.own_duration();
  gauge.most = std::max(gauge.most, duration);
  times.bounds.least = std::min(times.bounds.least, duration);
  times.bounds.most = std::min(gauge.most, gauge.slow_above);
  if (duration <= gauge.slow_above || ended.unfinished) return;
  SlowCalls& slow = gauge.track->history.slow;
  const std::uint64_t number = ended.path->calls;
  if (number > gauge.track->latest_slow_call + ended.stands_for) ++slow.bursts;
  gauge.track->latest_slow_call = number;
  slow.calls += ended.stands_for;
  slow.time += ended.stands_for * seconds(duration);
  slow.keep_if_long({number, seconds(duration)});
}

void SeriesRecorder::device_activity(const DeviceActivity& activity) {
  if (activity.path == nullptr || !contains(kKernels | kCopies, activity.path->kind) ||
      !context_.sees(activity.path))
    return;
  const double time = seconds(activity.stop - activity.start);
  const std::lock_guard lock(device_mutex_);
  auto known = on_device_.find({activity.thread, activity.path});
  if (known == on_device_.end()) {
    // Views are set up under thousands of labels, each of them once.
    const bool is_crowded = on_device_.size() >= kMostTracks / 2;
    if (on_device_.size() >= kMostTracks) return;
    if (is_crowded && starts_with(activity.path->label(), "Kokkos::View::")) return;
    known = on_device_.try_emplace({activity.thread, activity.path}).first;
  }
  known->second.add(activity.stop - context_.run.start, {1, time, time, time});
}

std::map<NodeId, History> SeriesRecorder::histories(const CallTimes& times,
                                                    const MergedPaths& paths,
                                                    Nanoseconds time) const {
  const Run& run = context_.run;
  const auto length = [&](NodeId id) {
    return std::max(paths.tree[id].time, paths.tree[id].device.time);
  };
  const auto matters = [&](NodeId id, const Path& path) {
    return paths.tree[id].kind == path.kind && length(id) >= kLeastStoredShare * length(kRoot);
  };
  std::map<NodeId, History> all;
  run.threads.for_each([&](const Thread& thread) {
    const Tracks* tracks = tracks_.find(thread);
    if (tracks == nullptr) return;
    for (const Track& track : tracks->all) {
      const NodeId id = paths.node_of(thread, *track.path);
      if (!matters(id, *track.path)) continue;
      const Gauge& gauge = *tracks->gauges.find(*track.path);
      all[id].merge(track.history);
      const PathTimes so_far = times.of(thread, *track.path);
      all[id].host.add(so_far.bounds.until - 1 - run.start,
                       gauge.slice(calls_of(*track.path, so_far), time_of(*track.path, so_far),
                                   so_far.bounds.least));
    }
  });
  const std::lock_guard lock(device_mutex_);
  for (const auto& [place, series] : on_device_) {
    const NodeId id = paths.node_of(*place.first, *place.second);
    if (matters(id, *place.second) && series.filled().size() > 1) all[id].device.merge(series);
  }

  std::multimap<double, NodeId> shortest_first;
  for (auto& [id, history] : all) {
    history.ranks = 1;
    for (Series* series : {&history.host, &history.device})
      series->widen_to(Series::width_at(time - run.start));
    shortest_first.emplace(length(id), id);
  }
  for (auto next = shortest_first.begin(); all.size() > kMostStored; ++next)
    all.erase(next->second);
  return all;
}

}  // namespace kp
