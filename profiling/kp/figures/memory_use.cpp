#include "figures/memory_use.hpp"

#include <algorithm>
#include <set>

#include "figures/ranking.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

std::set<std::string_view> initialised_views(const CallTree& tree) {
  std::set<std::string_view> labels;
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (const auto view = view_of_kernel(tree[id].name, "initialization")) labels.insert(*view);
  }
  return labels;
}

}  // namespace

bool has_label(const ViewGroup& views) {
  return !views.label.empty() && views.label != "no-label" && views.label != "[unlabeled]";
}

MemoryUse::MemoryUse(const Profile& profile) {
  const std::set<std::string_view> views = initialised_views(profile.tree);
  const auto ranks = static_cast<double>(profile.ranks.size());
  const bool knows_leaks = profile.knows(key::kLeaks);
  for (const SpaceProfile& space : profile.spaces) {
    has_peaks = has_peaks || space.peak.bytes > 0;
    for (const ViewGroup& group : space.unfreed) {
      if (!knows_leaks || is_kokkos_scratch(group.label)) continue;
      leaks.push_back({&space, &group, static_cast<double>(group.bytes) / ranks,
                       static_cast<double>(group.count) / ranks,
                       group.label.empty() || views.count(group.label) != 0});
    }
  }
  for (const RankProfile& rank : profile.ranks)
    process_peak = std::max(process_peak, static_cast<double>(rank.process_peak_bytes));
  sort_largest_first(leaks, [](const Leak& it) { return it.bytes; });
}

}  // namespace kp
