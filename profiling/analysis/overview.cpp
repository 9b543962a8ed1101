#include "overview.hpp"

#include <algorithm>

#include "inputs.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

template <class T, class Size>
void sort_largest_first(std::vector<T>& items, Size size) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const T& a, const T& b) { return size(a) > size(b); });
}

std::vector<CopyDirection> directions_of(const CallTree& tree, const std::vector<NodeId>& copies) {
  std::vector<CopyDirection> directions;
  for (const NodeId id : copies) {
    const Node& node = tree[id];
    auto known = std::find_if(directions.begin(), directions.end(), [&](const CopyDirection& it) {
      return it.from_space == node.copy->from_space && it.to_space == node.copy->to_space;
    });
    if (known == directions.end())
      known = directions.insert(known, {node.copy->from_space, node.copy->to_space});
    known->calls += node.calls;
    known->bytes += node.bytes;
    known->time += Overview::work_time(node);
  }
  sort_largest_first(directions, [](const CopyDirection& it) { return it.bytes; });
  return directions;
}

std::vector<std::string> notes_on(const Profile& profile) {
  std::vector<std::string> notes;
  if (profile.ending == "checkpoint")
    notes.emplace_back("Partial: a checkpoint of a run that was still going.");
  if (profile.ending == "signal") notes.emplace_back("Partial: the run was stopped by a signal.");
  if (profile.sampled)
    notes.emplace_back("Sampled: call counts are exact; times marked ~ are estimates.");
  if (profile.timing == "unfenced")
    notes.emplace_back("Unfenced: kernel times on the device are launch times only.");
  if (const std::string gaps = missing_ranks(profile); !gaps.empty()) {
    notes.push_back(formatted("No profile for ranks {} of {}.", gaps, profile.rank_count));
  }
  const auto same_rank = [](const RankProfile& a, const RankProfile& b) {
    return a.rank == b.rank;
  };
  if (std::adjacent_find(profile.ranks.begin(), profile.ranks.end(), same_rank) !=
      profile.ranks.end()) {
    notes.emplace_back("The files are of several runs; each process counts as a rank.");
  }
  for (const auto& [text, warning] : profile.warnings)
    notes.push_back("Warning in the run: " + text);
  return notes;
}

}  // namespace

bool has_label(const ViewGroup& views) {
  return !views.label.empty() && views.label != "no-label" && views.label != "[unlabeled]";
}

Overview::Overview(const Profile& of_profile)
    : profile(of_profile),
      tree(profile.tree),
      whole_time(tree.whole_time()),
      kernel_time(times_in(tree, kKernels)[kRoot]),
      copy_time(times_in(tree, kKernels | kCopies)[kRoot] - kernel_time),
      self_times(tree.self_times()),
      device_times(tree.inclusive_device_times()),
      labels(by_label(tree)),
      notes(notes_on(profile)) {
  for (NodeId id = 1; id < labels.size(); ++id) {
    if (is_kernel(labels[id].kind)) kernels.push_back(id);
    if (labels[id].kind == Kind::region) regions.push_back(id);
  }
  sort_largest_first(kernels, [&](NodeId id) { return work_time(labels[id]); });
  sort_largest_first(regions, [&](NodeId id) { return labels[id].time; });

  for (NodeId id = 1; id < tree.size(); ++id) {
    if (tree[id].copy && tree[id].copy->type == CopyType::transfer) copies.push_back(id);
  }
  sort_largest_first(copies, [&](NodeId id) { return tree[id].bytes; });
  directions = directions_of(tree, copies);

  for (const SpaceProfile& space : profile.spaces) {
    for (const ViewGroup& views : space.unfreed) {
      if (profile.ending == "finalize" && !is_kokkos_scratch(views.label))
        leaks.push_back({&space, &views});
    }
  }
  sort_largest_first(leaks, [](const Leak& leak) { return leak.views->bytes; });
}

double Overview::share_of_run(double time) const { return std::min(ratio(time, whole_time), 1.0); }

std::string Overview::path_of(NodeId id, std::string_view separator) const {
  return id == kRoot ? "(top level)" : joined(tree.path_to(id), separator);
}

std::string Overview::name_of_views(const ViewGroup& views) const {
  if (has_label(views)) return views.label;
  return views.node == kRoot ? "(no label)" : formatted("(no label, in {})", path_of(views.node));
}

}  // namespace kp
