#include "host_gaps.hpp"

#include <utility>

#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

NodeId add_graph(CallTree& tree, NodeId parent, const Path& fence, const PathTimes& times) {
  Totals totals = times.totals(times.count);
  if (fence.label() != kGraphFence) totals.calls = 0;
  totals.estimated = true;
  totals.margin.reset();
  totals.devices = {fence.device().name()};
  const NodeId id = tree.child(parent, Kind::parallel_for, kGraphName);
  tree[id].merge(totals);
  return id;
}

}  // namespace

HostGaps::HostGaps(const Context& context, const DeviceTimes& devices)
    : run_(context.run), position_(context.position), trails_(context.run, [&](Thread&) {
        auto trail = std::make_unique<Trail>();
        trail->latest_move = run_.start;
        trail->latest_event = run_.start + run_.facts.start_up_time;
        if (run_.services.find<DeviceSource>() != nullptr)
          trail->idle.emplace(devices, run_.services.find<DeviceDetails>(), run_.start);
        return trail;
      }) {}

// Kokkos announces an allocation after making it, and a free before.
inline void HostGaps::Trail::pass_event(Nanoseconds time) {
  if (just_freed != nullptr)
    after_free[*std::exchange(just_freed, nullptr)].add(time - latest_event);
  latest_event = time;
}

// Nothing marks a graph's end, so it has all the time up to the next event.
inline void HostGaps::Trail::end_graph(Nanoseconds time) {
  if (!KP_RARELY(graph_fence != nullptr)) return;
  PathTimes& times = graphs[*std::exchange(graph_fence, nullptr)];
  times.add(time - latest_move, times.count + 1);
  latest_move = latest_event = time;
}

inline void HostGaps::Trail::leave(const Path& path, Nanoseconds time) {
  end_graph(time);
  pass_event(time);
  latest_move = time;
  if (idle) idle->add_stay(path, time);
}

inline void HostGaps::Trail::catch_up(const Thread& thread, Reach position) {
  auto frame = thread.stack.end();
  while (frame != thread.stack.begin() && frame[-1].id > latest_frame) --frame;
  for (; frame != thread.stack.end(); ++frame) {
    latest_frame = frame->id;
    if (frame->reach <= position) continue;
    end_graph(frame->start);
    before[*frame->path].add(frame->start - latest_move);
    leave(*frame->path->parent, frame->start);
  }
}

void HostGaps::add(const Frame& ended) {
  Trail& trail = trails_.of(*ended.thread);
  trail.catch_up(*ended.thread, position_);
  trail.leave(*ended.path, ended.stop);
  if (ended.kind() == Kind::fence &&
      (ended.label() == kGraphFence || ended.label() == kFenceInGraph))
    trail.graph_fence = ended.path;
}

void HostGaps::add(const MemoryEvent& event) {
  Trail& trail = trails_.of(*event.thread);
  trail.catch_up(*event.thread, position_);
  trail.end_graph(event.time);
  if (!event.is_free && trail.just_freed == nullptr) {
    trail.before[*event.site].add(event.time - trail.latest_event);
  }
  trail.pass_event(event.time);
  if (event.is_free) trail.just_freed = event.site;
}

std::map<NodeId, NodeId> HostGaps::add_to(MergedPaths& paths, Nanoseconds time) const {
  std::map<NodeId, NodeId> graphs;
  bool has_top_level = false;
  run_.threads.for_each([&](const Thread& thread) {
    const Trail* kept = trails_.find(thread);
    if (kept == nullptr) return;
    Trail trail = *kept;
    trail.catch_up(thread, position_);
    trail.leave(*thread.position(), time);
    const std::vector<double> idle =
        trail.idle ? trail.idle->idle_seconds(thread) : std::vector<double>();
    // The top level's time counts once, however many threads launch.
    const bool is_first = !std::exchange(has_top_level, true);
    for (const Path& path : thread.paths.all()) {
      const NodeId id = paths.node_of(thread, path);
      Node& node = paths.tree[id];
      if (path.index < idle.size() && idle[path.index] > 0 && (is_first || id != kRoot))
        node.metrics[key::kDeviceIdle].merge({idle[path.index], 1});
      const Gaps* gaps = trail.before.find(path);
      if (gaps != nullptr && gaps->count > 0 && path.kind == node.kind) {
        node.lead.merge(gaps->in_seconds());
      }
      if (const PathTimes* times = trail.graphs.find(path); times != nullptr && times->count > 0)
        graphs[id] = add_graph(paths.tree, node.parent, path, *times);
    }
  });
  return graphs;
}

double HostGaps::allocation_time(const Thread& thread, const Path& site) const {
  const Trail* trail = trails_.find(thread);
  if (trail == nullptr) return 0;
  double time = 0;
  for (const Gaps* gaps : {trail->before.find(site), trail->after_free.find(site)}) {
    if (gaps != nullptr) time += gaps->in_seconds().recurring(gaps->count);
  }
  return time;
}

}  // namespace kp
