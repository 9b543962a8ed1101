#include "findings/savings.hpp"

#include <algorithm>

#include "runtime/base/clock.hpp"

namespace kp {
namespace {

/// What one rank spends more than another may be its wait for that one, so it is left out.
double self_of_every_rank(const ProgramReport& report, NodeId id) {
  const PathFigures& path = report.paths[id];
  const Spread& self = report.tree[id].rank_self;
  if (self.ranks > 0) return self.min_over(report.profile.ranks.size());
  return std::max(path.self.value - (path.time.value - path.least_on_a_rank), 0.0);
}

}  // namespace

Savings::Savings(const ProgramReport& report)
    : report_(&report),
      children_(report.tree.children()),
      left_(report.tree.size()),
      left_on_device_(report.tree.size()),
      counting_(report.tree.size()) {
  const Profile& profile = report.profile;
  const bool knows_idle = report.has_device_times() && profile.has_device_idle;
  for (NodeId id = kRoot; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    const Amount& self = report.paths[id].self;
    left_on_device_[id] = report.paths[id].device_self;
    // With no fence of ours and no word from the device, a wait may well be for useful work.
    const bool may_be_useful =
        profile.timing == Timing::unfenced && node.kind == Kind::fence && is_on_device(node);
    if (!self.is_known() || may_be_useful) continue;
    left_[id] = self.value - report.per_rank(node.tool_time);
    // The longest call may be the one that never came back.
    if (profile.is_partial() && id != kRoot) left_[id] -= node.timed.max;
    if (knows_idle)
      left_[id] *= std::min(ratio(report.per_rank(node.device_idle), self.value), 1.0);
    left_[id] = std::max(left_[id], 0.0);
  }
  if (report.has_device_times() && !knows_idle) bound_by_regions();
  for (NodeId id = kRoot; id < report.tree.size(); ++id) {
    counting_[id] = ratio(left_[id], report.paths[id].self.value);
    if (holds_host_work(report.tree[id]))
      left_[id] = counting_[id] * self_of_every_rank(report, id);
  }
}

// Without a record of when the device was idle, a region's host time less its device time bounds
// what can be saved in it. The host's own work gets that first, since waiting is what overlaps.
void Savings::bound_by_regions() {
  struct Pair {
    double working = 0;
    double waiting = 0;
  };
  const CallTree& tree = report_->tree;
  std::vector<Pair> sums(tree.size());
  std::vector<Pair> factors(tree.size(), {1, 1});
  for (NodeId id = tree.size(); id-- > 0;) {
    Pair& sum = sums[id];
    (holds_host_work(tree[id]) ? sum.working : sum.waiting) += left_[id];
    if (holds_host_work(tree[id])) {
      const PathFigures& region = report_->paths[id];
      const double room = std::max(region.time.value - region.device_time, 0.0);
      const Pair kept{std::min(sum.working, room),
                      std::clamp(room - sum.working, 0.0, sum.waiting)};
      factors[id] = {ratio(kept.working, sum.working), ratio(kept.waiting, sum.waiting)};
      sum = kept;
    }
    if (id == kRoot) break;
    sums[tree[id].parent].working += sum.working;
    sums[tree[id].parent].waiting += sum.waiting;
  }
  for (NodeId id = kRoot; id < tree.size(); ++id) {
    if (id != kRoot) {
      factors[id].working *= factors[tree[id].parent].working;
      factors[id].waiting *= factors[tree[id].parent].waiting;
    }
    left_[id] *= holds_host_work(tree[id]) ? factors[id].working : factors[id].waiting;
  }
}

double Savings::take(NodeId id, double most) {
  const double taken = std::clamp(most, 0.0, left_[id]);
  left_[id] -= taken;
  return taken;
}

double Savings::take_below(std::vector<double>& left, NodeId id, double share) const {
  double taken = 0;
  for (std::vector<NodeId> pending{id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    const double part = std::clamp(share, 0.0, 1.0) * left[next];
    left[next] -= part;
    taken += part;
    pending.insert(pending.end(), children_[next].begin(), children_[next].end());
  }
  return taken;
}

double Savings::take_with_children(NodeId id, double share) { return take_below(left_, id, share); }

double Savings::take_whole(NodeId id, double share) {
  return take_below(left_, id, share) + take_below(left_on_device_, id, share);
}

double Savings::take_on_device(NodeId id, double most) {
  const double taken = std::clamp(most, 0.0, left_on_device_[id]);
  left_on_device_[id] -= taken;
  return taken;
}

double Savings::take_overhead(NodeId id) {
  if (report_->profile.sampled) return 0;  // The gaps then hold the launches that were not timed.
  const Node& node = report_->tree[id];
  return take_stretch(node.parent, report_->per_rank(node.lead.recurring(node.calls)));
}

}  // namespace kp
