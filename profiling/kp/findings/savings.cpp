#include "findings/savings.hpp"

#include <algorithm>

#include "runtime/base/clock.hpp"

namespace kp {

Savings::Savings(const ProgramReport& report)
    : report_(&report),
      children_(report.tree.children()),
      left_(report.tree.size()),
      left_on_device_(report.tree.size()),
      counting_(report.tree.size()) {
  const Profile& profile = report.profile;
  const bool knows_kernel_times = profile.knows(key::kKernelTime);
  for (NodeId id = kRoot; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    const Amount& self = report.paths[id].self;
    left_on_device_[id] = report.paths[id].device_self;
    // With no fence of ours and no word from the device, a wait may well be for useful work.
    const bool may_be_useful =
        !knows_kernel_times && node.kind == Kind::fence && is_on_device(node);
    if (!self.is_known() || may_be_useful) continue;
    left_[id] = self.value - report.per_rank(node.tool_time + node.wait_time);
    // The longest call may be the one that never came back.
    if (profile.is_partial() && id != kRoot) left_[id] -= node.timed.max;
    if (report.has_device_times()) {
      const auto idle = node.metrics.find(key::kDeviceIdle);
      const double seconds = idle != node.metrics.end() ? report.per_rank(idle->second.value) : 0;
      left_[id] *= std::min(ratio(seconds, self.value - report.per_rank(node.wait_time)), 1.0);
    }
    left_[id] = std::max(left_[id], 0.0);
    counting_[id] = ratio(left_[id], self.value);
    // What one rank spends more than another may be its wait for that one, so it is left out.
    if (holds_host_work(node))
      left_[id] = counting_[id] * node.rank_self.min_over(profile.ranks.size());
  }
}

double Savings::take(NodeId id, double most) {
  const double taken = std::clamp(most, 0.0, left_[id]);
  left_[id] -= taken;
  return taken;
}

double Savings::take_whole(NodeId id, double share) {
  double on_host = 0;
  double on_device = 0;
  share = std::clamp(share, 0.0, 1.0);
  for (std::vector<NodeId> pending{id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    on_host += take(next, share * left_[next]);
    on_device += take_on_device(next, share * left_on_device_[next]);
    pending.insert(pending.end(), children_[next].begin(), children_[next].end());
  }
  return on_host + on_device;
}

double Savings::take_on_device(NodeId id, double most) {
  const double taken = std::clamp(most, 0.0, left_on_device_[id]);
  left_on_device_[id] -= taken;
  return taken;
}

double Savings::take_overhead(NodeId id) {
  if (!report_->profile.knows(key::kLeads)) return 0;
  const Node& node = report_->tree[id];
  // A global fence counts once, but is timed for each back end.
  const std::uint64_t announced = std::max(node.calls, node.timed.count);
  return take_stretch(node.parent, report_->per_rank(node.lead.recurring(announced)));
}

}  // namespace kp
