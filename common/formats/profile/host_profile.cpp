#include "formats/profile/host_profile.hpp"

#include <set>

namespace kp {

double MachineLimits::bandwidth_for(double bytes) const {
  for (const Bandwidth& it : bandwidths) {
    if (static_cast<double>(it.bytes) >= bytes) return it.rate;
  }
  return bandwidths.empty() ? 0 : bandwidths.back().rate;
}

const MachineLimits* HostProfile::limits_for(int threads) const {
  for (const MachineLimits& it : limits) {
    if (it.threads == threads) return &it;
  }
  return nullptr;
}

void HostProfile::merge(const HostProfile& other, const std::vector<NodeId>& moved,
                        const std::vector<StackId>& stacks) {
  was_counted = was_counted || other.was_counted;
  if (limits.empty()) limits = other.limits;
  // Addresses and times make sense only together, so ranks are not mixed.
  std::set<NodeId> known;
  for (const Footprint& it : footprints) known.insert(it.node);
  for (const Footprint& theirs : other.footprints) {
    if (known.count(moved[theirs.node]) != 0) continue;
    footprints.emplace_back(theirs).node = moved[theirs.node];
    const auto found = other.snapshots.find(theirs.node);
    if (found == other.snapshots.end()) continue;
    for (RegisterSnapshot& it : snapshots[moved[theirs.node]] = found->second)
      it.stack = stacks[it.stack];
  }
}

}  // namespace kp
