#include "runtime/head/path_finder.hpp"

#include <algorithm>

#include "runtime/base/openmp.hpp"
#include "runtime/head/table_watch.hpp"
#include "runtime/kokkos/names.hpp"
#include "runtime/tool/tool.hpp"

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

}  // namespace

Path& PathFinder::find(Thread& thread, Kind kind, std::uint32_t detail, std::string_view label) {
  const PathKey key{thread.position(), kind, detail, label};
  if (Path* known = thread.paths.find(key)) return *known;
  return count_ < run_.facts.most_paths ? add(thread, key) : find_beyond_limit(thread, key);
}

Path& PathFinder::add(Thread& thread, PathKey key) {
  Path& path = thread.paths.add(key);
  ++count_;
  classify(path);
  glance_at_table();  // It may be the kernel that fills a View whose allocation was missed.
  return path;
}

// Up to half as many paths again are left for the folded ones, and for labels that cannot fold.
Path& PathFinder::find_beyond_limit(Thread& thread, PathKey key) {
  const std::string_view label = key.label;
  const std::size_t limit = run_.facts.most_paths;
  const bool is_full = count_ >= limit + limit / 2;
  const std::string shape = without_numbers(label);
  // The numbers in a type's name, or in a label that has come before, are no step numbers.
  const bool is_numbered =
      shape != label && !thread.paths.has_label(label) &&
      !(is_kernel(key.kind) && readable_name(label, run_.facts.has_mangled_names) != label);
  const bool reaches_no_tool = key.kind == Kind::fence && is_tool_fence(label);
  if (reaches_no_tool || (!is_numbered && !is_full)) return add(thread, key);

  key.label = shape;
  key.folding = folding_for(key.kind, label);
  Path* path = thread.paths.find(key);
  if (is_full && path == nullptr) {
    key.label = kOtherLabels;
    if (!has_lumped_.exchange(true)) {
      run_.warnings.warn("lumped paths",
                         "there are over {} call paths; further ones, such as {}, count as \"{}\". "
                         "{} raises the limit.",
                         limit + limit / 2, in_quotes(label.data()), kOtherLabels,
                         kMaxPaths.variable);
    }
    const bool is_too_deep = thread.stack.size() >= kDeepestBeyondLimit &&
                             key.kind == Kind::region && key.parent->kind == Kind::region;
    if (is_too_deep) return *key.parent;
    path = thread.paths.find(key);
  } else if (!has_folded_.load(std::memory_order_relaxed) && !has_folded_.exchange(true)) {
    run_.warnings.warn(
        "folded paths",
        "there are over {} call paths, so new labels that differ only in numbers now count as one, "
        "such as {}. {} raises the limit.",
        limit, in_quotes(shape.c_str()), kMaxPaths.variable);
  }
  if (path == nullptr) path = &add(thread, key);
  note_own_names(thread, *path, label);
  return *path;
}

Folding PathFinder::folding_for(Kind kind, std::string_view label) const {
  const Listeners& gates = run_.chain.path_gates();
  const auto picks = [&](const Listener& gate) { return gate.tool->picks_label(kind, label); };
  return std::any_of(gates.begin(), gates.end(), picks) ? Folding::picked : Folding::plain;
}

void PathFinder::classify(Path& path) {
  path.reach = path.kind == Kind::fence && is_tool_fence(path.label()) ? 0 : run_.chain.size();
  if (!contains(kKernels | kFences, path.kind)) return;
  const DeviceId device = path.device();
  if (device.is_asynchronous()) run_.has_asynchronous_back_end = true;
  if (path.kind == Kind::fence) return;

  if (!device.is_asynchronous() && path.host_kernel != HostKernel::threaded) {
    path.host_kernel =
        device.back_end_name() == "Serial" ? HostKernel::serial : HostKernel::threaded;
  }
  std::atomic<int>& host_threads = run_.facts.host_threads;
  if (host_threads <= 1) host_threads = std::max(host_threads.load(), threads_of(device));
  for (const Listener& gate : run_.chain.path_gates()) {
    if (gate.position < path.reach && !gate.tool->passes_path(path))
      path.reach = static_cast<Reach>(gate.position + 1);
  }
}

}  // namespace kp
