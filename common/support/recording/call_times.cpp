#include "support/recording/call_times.hpp"

#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

CopyRoute between_headings(const CopyRoute& route) {
  return {route.to_label, heading_of_space(route.to_space), route.from_label,
          heading_of_space(route.from_space)};
}

}  // namespace

bool CallTimes::is_sampled(const Path& path) const {
  const Path* owner = &path;
  while (owner->kind == Kind::fence) owner = owner->parent;
  return is_kernel(owner->kind) && is_sampled();
}

PathTimes CallTimes::until(Nanoseconds time, const Thread& thread, const Path& path,
                           const Frame* open) const {
  PathTimes times = times_.value(thread, path);
  if (open == nullptr || open->reach <= position_) return times;
  if (const Nanoseconds start = thread.start_of(*open, time); start != 0)
    times.add(std::max(time, thread.clock.latest()) - start, path.calls);
  return times;
}

Totals CallTimes::totals_of(const Thread& thread, const Path& path, const Frame* open,
                            Nanoseconds time) const {
  const PathTimes times = until(time, thread, path, open);
  Totals totals = times.totals(is_sampled(path) ? path.calls : times.count);
  if (const std::uint64_t untimed = untimed_calls(path, times); untimed > 0) {
    totals.add_untimed(untimed, seconds(path.sample->time_of(untimed)),
                       seconds(path.sample->margin_of(untimed)));
  }
  // Launches may alternate in step with the stride, and the samples would not show it.
  if (totals.estimated && sampling_ != nullptr && sampling_->has_fixed_stride)
    totals.margin.reset();
  if (contains(kMarks | kDualViews, path.kind)) totals.calls = path.calls;
  if (contains(kKernels | kFences, path.kind)) totals.devices = {path.device().name()};
  totals.bytes = bytes_of(thread, path);
  return totals;
}

MergedPaths CallTimes::merge(KindSet kinds, Nanoseconds time, Names names) const {
  MergedPaths merged;
  const bool mangled = run_.facts.has_mangled_names;
  const CopyNaming naming = names == Names::readable ? CopyNaming::report : CopyNaming::stack;
  run_.threads.for_each([&](const Thread& thread) {
    std::vector<NodeId>& nodes = merged.nodes.emplace_back(thread.paths.all().size(), kRoot);
    merged.times.emplace_back(nodes.size());
    merged.tree.reserve(nodes.size());
    auto next_open = thread.stack.begin();  // Outer frames have the lower path index.
    for (const Path& path : thread.paths.all()) {
      if (path.parent == nullptr) continue;
      const bool is_open = next_open != thread.stack.end() && next_open->path == &path;
      const Frame* open = is_open ? &*next_open++ : nullptr;
      NodeId& id = nodes[path.index];
      id = nodes[path.parent->index];
      if (!contains(kinds, path.kind) || path.reach <= position_) continue;

      const Totals totals = totals_of(thread, path, open, time);
      if (totals.calls == 0) continue;
      const std::string name =
          names == Names::raw ? std::string(path.label()) : readable_name(path, mangled, naming);
      if (path.copy != nullptr && names == Names::headings) {
        const CopyRoute route = between_headings(*path.copy);
        id = merged.tree.child(id, path.kind, name, &route);
      } else {
        id = merged.tree.child(id, path.kind, name, path.copy);
      }
      merged.tree[id].merge(totals);
      merged.times_of(thread, path) = {totals.calls, totals.time, 0, totals.bytes};
      if (is_kernel(path.kind))
        merged.tree[id].unlabelled = name != path.label() || looks_like_type_name(name);
    }
  });
  PathTimes whole_run;
  whole_run.add(time - run_.start, 1);
  merged.tree[kRoot].merge(whole_run.totals(1));
  return merged;
}

std::string caveats(Timing timing, bool sampled, bool partial) {
  std::string lines;
  if (partial) append(lines, "{}\n", kPartialNotice);
  if (sampled) lines += "SAMPLED: call counts are exact, kernel times are estimates\n";
  if (timing == Timing::unfenced) {
    lines += "UNFENCED: times on an asynchronous back end are launch times only\n";
  }
  if (timing == Timing::device) {
    lines += "HOST TIME: the device was not fenced; its own times follow under DEVICE TIME\n";
  }
  return lines;
}

}  // namespace kp
