#include "idle_estimate.hpp"

#include "formats/profile/profile.hpp"

namespace kp {

void estimate_idle_times(CallTree& tree, double latency) {
  // From the bottom up: the most that can be idle at each node. The GPU works while the host waits
  // for it, and the rest of a node's work must run while the host does something else there.
  const std::vector<double> self = tree.self_times();
  const std::vector<double> work = tree.inclusive_device_times();
  std::vector<double> own(tree.size());
  std::vector<double> parts(tree.size());
  std::vector<double> most(tree.size());
  for (NodeId id = tree.size(); id-- > 0;) {
    const Node& node = tree[id];
    own[id] = node.kind == Kind::fence && is_on_device(node)
                  ? std::min(self[id], latency * static_cast<double>(node.calls))
                  : std::max(self[id] - node.wait_time, 0.0);
    parts[id] += own[id];
    // Work that is launched here may be waited for elsewhere, so only a region's is sure to count.
    const bool holds_its_work = id == kRoot || (node.kind == Kind::region && node.calls == 1);
    most[id] = holds_its_work ? std::clamp(node.time - work[id], 0.0, parts[id]) : parts[id];
    if (id != kRoot) parts[node.parent] += most[id];
  }

  // From the top down, each node's idle time is shared in proportion to those limits.
  std::vector<double> share(tree.size());
  for (NodeId id = kRoot; id < tree.size(); ++id) {
    share[id] = ratio(most[id], parts[id]) * (id == kRoot ? 1 : share[tree[id].parent]);
    if (const double idle = share[id] * own[id]; idle > 0)
      tree[id].metrics[key::kDeviceIdle].merge({idle, 1});
  }
}

}  // namespace kp
