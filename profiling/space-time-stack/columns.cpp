#include "columns.hpp"

#include <algorithm>

#include "runtime/base/clock.hpp"

namespace kp {
namespace {

double percent(double part, double whole) { return std::min(100 * ratio(part, whole), 100.0); }

}  // namespace

Columns::Columns(const Profile& profile, Direction direction, double threshold_percent)
    : tree_(profile.tree),
      direction_(direction),
      ranks_(static_cast<double>(profile.ranks.size())),
      whole_(tree_.whole_time()),
      self_(tree_.self_times()),
      in_kokkos_(times_in(tree_, kKernels | kCopies)),
      launches_(tree_.size()),
      shown_(tree_.size()) {
  const double slowest_whole = std::max(tree_[kRoot].rank_time.max, whole_ / ranks_);
  for (NodeId id = tree_.size() - 1; id > kRoot; --id) {
    const Node& node = tree_[id];
    if (!contains(kRegions | kCalls, node.kind)) launches_[id] += static_cast<double>(node.calls);
    launches_[node.parent] += launches_[id];
    // A kernel that was never sampled has no time to be judged by.
    shown_[id] = shown_[id] || node.never_sampled() ||
                 percent(node.device.time, whole_) > threshold_percent ||
                 percent(node.rank_time.max, slowest_whole) >= threshold_percent;
    if (shown_[id]) shown_[node.parent] = true;
  }
  if (direction == Direction::top_down) return;
  // Upside down, all of a node's time is the self time of the label at the top of its branch.
  for (NodeId id = 1; id < tree_.size(); ++id) {
    const Node& node = tree_[id];
    const bool is_kokkos = node.parent == kRoot ? !contains(kRegions | kCalls, node.kind)
                                                : in_kokkos_[node.parent] > 0;
    in_kokkos_[id] = is_kokkos ? node.time : 0;
  }
}

Columns::Row Columns::row(NodeId id) const {
  const Node& node = tree_[id];
  const double average = node.time / ranks_;
  Row row{average,
          percent(node.time, whole_),
          percent(in_kokkos_[id], node.time),
          100 * std::max(ratio(node.rank_time.max, average) - 1, 0.0),
          0,
          0};
  if (direction_ == Direction::top_down) {
    row.remainder = percent(self_[id], node.time);
    row.kernels_per_second = ratio(launches_[id] / ranks_, average);
  }
  return row;
}

}  // namespace kp
