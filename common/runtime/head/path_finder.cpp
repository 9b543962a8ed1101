// Adds the paths that are new, and keeps their number bounded.
#include <algorithm>

#include "runtime/base/openmp.hpp"
#include "runtime/head/frames.hpp"
#include "runtime/head/table_watch.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

constexpr std::size_t kDeepestBeyondLimit = 1000;

/// 0 where that cannot be had, as from the Threads back end.
int threads_of(DeviceId device) {
  if (device.back_end_name() == "Serial") return 1;
  if (device.back_end_name() != "OpenMP") return 0;
  static const auto max_threads = OpenMp().max_threads;
  return max_threads != nullptr ? max_threads() : 0;
}

void note_own_names(Thread& thread, const Path& folded, std::string_view label) {
  const std::size_t depth = thread.stack.size();
  if (thread.own_names.size() <= depth) thread.own_names.resize(depth + 1);
  OwnNames& names = thread.own_names[depth];
  names.label = label;
  names.path = folded;
  names.path.text = names.label.c_str();
  names.path.text_size = static_cast<std::uint32_t>(label.size());
  thread.latest_names = &names;
}

void classify(RunState& run, Path& path) {
  path.reach = path.kind == Kind::fence && is_tool_fence(path.label()) ? 0 : run.chain.size();
  if (!contains(kKernels | kFences, path.kind)) return;
  const DeviceId device = path.device();
  if (device.is_asynchronous()) run.has_asynchronous_back_end = true;
  if (path.kind == Kind::fence) return;

  if (!device.is_asynchronous() && path.host_kernel != HostKernel::threaded) {
    path.host_kernel =
        device.back_end_name() == "Serial" ? HostKernel::serial : HostKernel::threaded;
  }
  std::atomic<int>& host_threads = run.facts.host_threads;
  if (host_threads <= 1) host_threads = std::max(host_threads.load(), threads_of(device));
  for (const Listener& gate : run.chain.path_gates()) {
    if (gate.position < path.reach && !gate.tool->passes_path(path))
      path.reach = static_cast<Reach>(gate.position + 1);
  }
}

[[gnu::noinline]] Path& add_path(RunState& run, Thread& thread, PathKey key) {
  Path& path = thread.paths.add(key);
  ++run.path_count;
  classify(run, path);
  glance_at_table();  // It may be the kernel that fills a View whose allocation was missed.
  return path;
}

// Up to half as many paths again are left for the folded ones, and for labels that cannot fold.
[[gnu::noinline]] Path& find_beyond_limit(RunState& run, Thread& thread, PathKey key) {
  const std::string_view label = key.label;
  const std::size_t limit = run.facts.most_paths;
  const bool is_full = run.path_count >= limit + limit / 2;
  const std::string shape = without_numbers(label);
  // The numbers in a type's name, or in a label that has come before, are no step numbers.
  const bool is_numbered =
      shape != label && !thread.paths.has_label(label) &&
      !(is_kernel(key.kind) && readable_name(label, run.facts.has_mangled_names) != label);
  const bool reaches_no_tool = key.kind == Kind::fence && is_tool_fence(label);
  if (reaches_no_tool || (!is_numbered && !is_full)) return add_path(run, thread, key);

  key.label = shape;
  const Listeners& gates = run.chain.path_gates();
  const auto picks = [&](const Listener& gate) { return gate.tool->picks_label(key.kind, label); };
  key.folding = std::any_of(gates.begin(), gates.end(), picks) ? Folding::picked : Folding::plain;
  Path* path = thread.paths.find(key);
  if (is_full && path == nullptr) {
    key.label = kOtherLabels;
    if (!run.has_lumped_paths.exchange(true)) {
      run.warnings.warn("lumped paths",
                        "there are over {} call paths; further ones, such as {}, count as \"{}\". "
                        "{} raises the limit.",
                        limit + limit / 2, in_quotes(label.data()), kOtherLabels,
                        kMaxPaths.variable);
    }
    const bool is_too_deep = thread.stack.size() >= kDeepestBeyondLimit &&
                             key.kind == Kind::region && key.parent->kind == Kind::region;
    if (is_too_deep) return *key.parent;
    path = thread.paths.find(key);
  } else if (!run.has_folded_paths.load(std::memory_order_relaxed) &&
             !run.has_folded_paths.exchange(true)) {
    run.warnings.warn(
        "folded paths",
        "there are over {} call paths, so new labels that differ only in numbers now count as one, "
        "such as {}. {} raises the limit.",
        limit, in_quotes(shape.c_str()), kMaxPaths.variable);
  }
  if (path == nullptr) path = &add_path(run, thread, key);
  note_own_names(thread, *path, label);
  return *path;
}

}  // namespace

Path* add_twin(RunState& run, Thread& thread, const Path& model, const char* label) {
  if (run.path_count >= run.facts.most_paths) return nullptr;
  Path& twin = thread.paths.add_twin(model, label != nullptr ? label : model.label());
  twin.next_look = SiteWatcher::kNever;
  ++run.path_count;
  classify(run, twin);
  return &twin;
}

Path& find_path(RunState& run, Thread& thread, Kind kind, std::uint32_t detail,
                std::string_view label) {
  const PathKey key{thread.position(), kind, detail, label};
  if (Path* known = thread.paths.find(key)) return *known;
  return run.path_count < run.facts.most_paths ? add_path(run, thread, key)
                                               : find_beyond_limit(run, thread, key);
}

}  // namespace kp
