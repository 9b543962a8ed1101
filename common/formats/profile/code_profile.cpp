#include "formats/profile/code_profile.hpp"

#include <algorithm>

namespace kp {

void CodeProfile::add_work(NodeId kernel, const std::vector<double>& by_thread) {
  std::vector<double>& sums = work_by_thread[kernel];
  sums.resize(std::max(sums.size(), by_thread.size()));
  for (std::size_t thread = 0; thread < by_thread.size(); ++thread)
    sums[thread] += by_thread[thread];
}

std::vector<StackId> CodeProfile::merge(const CodeProfile& other,
                                        const std::vector<NodeId>& moved) {
  std::vector<StackId> stacks = code.merge(other.code);
  auto next = sites.begin();  // Ranks list their sites in much the same order.
  for (const CallSite& site : other.sites)
    next = std::next(sites.insert(next, {moved[site.node], site.allocation, stacks[site.stack]}));
  sample_period = std::max(sample_period, other.sample_period);
  for (const auto& [spot, time] : other.samples)
    samples[{moved[spot.node], stacks[spot.stack], spot.activity, spot.is_on_launcher}] += time;
  for (const auto& [kernel, work] : other.work_by_thread) add_work(moved[kernel], work);
  return stacks;
}

}  // namespace kp
