#include "host_gaps.hpp"

#include <utility>

#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

NodeId add_graph(CallTree& tree, NodeId parent, const Path& fence, const PathTimes& times) {
  Totals totals = times.totals(fence.calls);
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
        trail->latest_move.time = run_.start;
        trail->latest_event.time = run_.start + run_.facts.start_up_time;
        if (const auto* source = run_.services.find<DeviceSource>(); source && !source->uses_fences)
          trail->idle.emplace(devices, run_.services.find<DeviceDetails>(), run_.start);
        return trail;
      }) {}

// Kokkos announces an allocation after making it, and a free before.
inline void HostGaps::Trail::pass_event(Moment moment) {
  if (just_freed != nullptr) {
    Gaps& gaps = after_free[*std::exchange(just_freed, nullptr)];
    moment.follows(latest_event) ? gaps.add(moment.time - latest_event.time)
                                 : static_cast<void>(++gaps.unknown);
  }
  latest_event = moment;
}

// Nothing marks a graph's end, so it has all the time up to the next event.
inline void HostGaps::Trail::end_graph(Moment moment) {
  if (!KP_RARELY(graph_fence != nullptr)) return;
  PathTimes& times = graphs[*std::exchange(graph_fence, nullptr)];
  if (moment.follows(latest_move)) times.add(moment.time - latest_move.time, times.count + 1);
  latest_move = latest_event = moment;
}

inline void HostGaps::Trail::leave(const Path& path, Moment moment) {
  end_graph(moment);
  pass_event(moment);
  latest_move = moment;
  if (idle) idle->add_stay(path, moment.time);
}

inline void HostGaps::Trail::catch_up(const Thread& thread, Reach position) {
  if (idle) idle->note_stalls(thread.cost.stalled());
  auto frame = thread.stack.end();
  while (frame != thread.stack.begin() && frame[-1].id > latest_frame) --frame;
  for (; frame != thread.stack.end(); ++frame) {
    latest_frame = frame->id;
    if (frame->reach <= position || frame->pick != Pick::timed || frame->start == 0) continue;
    const Moment start{frame->start, frame->untimed_before};
    end_graph(start);
    if (start.follows(latest_move) || frame->path->calls == 1)
      before[*frame->path].add(start.time - latest_move.time);
    leave(*frame->path->parent, start);
  }
}

void HostGaps::add(const Frame& ended) {
  Thread& thread = *ended.thread;
  Trail& trail = trails_.of(thread);
  trail.catch_up(thread, position_);
  trail.leave(*ended.path, {ended.stop, thread.cost.untimed_events()});
  if (ended.kind() != Kind::fence ||
      (ended.label() != kGraphFence && ended.label() != kFenceInGraph))
    return;
  trail.graph_fence = ended.path;
  // The fence is short, but the graph may not be.
  ended.path->next_timed = 0;
  thread.time_next_frame();
}

void HostGaps::add(const MemoryEvent& event) {
  Trail& trail = trails_.of(*event.thread);
  const Trail::Moment moment{event.time, event.thread->cost.untimed_events()};
  trail.catch_up(*event.thread, position_);
  trail.end_graph(moment);
  if (!event.is_free && trail.just_freed == nullptr && moment.follows(trail.latest_event))
    trail.before[*event.site].add(event.time - trail.latest_event.time);
  trail.pass_event(moment);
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
    trail.leave(*thread.position(), {time, thread.cost.untimed_events()});
    const std::vector<double> idle =
        trail.idle ? trail.idle->idle_seconds(thread, paths) : std::vector<double>();
    // The top level's time counts once, however many threads launch.
    const bool is_first = !std::exchange(has_top_level, true);
    for (const Path& path : thread.paths.all()) {
      const NodeId id = paths.node_of(thread, path);
      Node& node = paths.tree[id];
      if (path.index < idle.size() && idle[path.index] > 0 && (is_first || id != kRoot))
        node.metrics[key::kDeviceIdle].merge({idle[path.index], 1});
      const Gaps* gaps = trail.before.find(path);
      if (gaps != nullptr && gaps->count > 0 && path.kind == node.kind) {
        const double saved = std::max(thread.cost.timed_event() - thread.cost.untimed_event(), 0.0);
        node.lead.merge(gaps->in_seconds(path.calls, 2 * saved / 1e9));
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
  if (const Gaps* gaps = trail->before.find(site))
    time += gaps->in_seconds(site.calls).recurring(site.calls);
  if (const Gaps* gaps = trail->after_free.find(site))
    time += gaps->in_seconds(gaps->count + gaps->unknown).recurring(gaps->count + gaps->unknown);
  return time;
}

}  // namespace kp
