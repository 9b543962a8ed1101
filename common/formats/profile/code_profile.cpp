#include "formats/profile/code_profile.hpp"

#include <algorithm>
#include <limits>

namespace kp {

void LaunchFrames::add(Kind kind, const Stack& stack) {
  Stack& shared = shared_.try_emplace(kind, stack).first->second;
  shared.erase(std::mismatch(shared.begin(), shared.end(), stack.begin(), stack.end()).first,
               shared.end());
}

AddressId LaunchFrames::launcher(Kind kind, const Stack& stack) const {
  const std::size_t shared = shared_.at(kind).size();
  return shared < stack.size() ? stack[shared] : UINT32_MAX;
}

SiteRange CodeProfile::sites_of(NodeId node, const std::optional<std::string>& allocation) const {
  return {sites.lower_bound({node, allocation, 0}),
          sites.upper_bound({node, allocation, std::numeric_limits<StackId>::max()})};
}

void CodeProfile::add_work(NodeId kernel, const std::vector<double>& by_thread) {
  std::vector<double>& sums = work_by_thread[kernel];
  sums.resize(std::max(sums.size(), by_thread.size()));
  for (std::size_t thread = 0; thread < by_thread.size(); ++thread)
    sums[thread] += by_thread[thread];
}

void CodeProfile::merge(const CodeProfile& other, const std::vector<NodeId>& moved,
                        const std::vector<StackId>& stacks) {
  auto next = sites.begin();  // Ranks list their sites in much the same order.
  for (const auto& [site, times] : other.sites) {
    next = sites.try_emplace(next, {moved[site.node], site.allocation, stacks[site.stack]});
    (next++)->second.merge(times);
  }
  sample_period = std::max(sample_period, other.sample_period);
  for (const auto& [spot, time] : other.samples)
    samples[{moved[spot.node], stacks[spot.stack], spot.activity, spot.is_on_launcher}] += time;
  for (const auto& [kernel, work] : other.work_by_thread) add_work(moved[kernel], work);
  source_checksums.insert(other.source_checksums.begin(), other.source_checksums.end());
}

}  // namespace kp
