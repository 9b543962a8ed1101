#include "figures/memory_use.hpp"

#include <algorithm>
#include <set>

#include "figures/ranking.hpp"
#include "render/names.hpp"
#include "runtime/base/text.hpp"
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

/// Whether anything but a callback shows that memory was freed.
bool shows_frees(const Profile& profile) {
  for (NodeId id = 1; id < profile.tree.size(); ++id) {
    const Node& node = profile.tree[id];
    if (node.name == "HostSpace::impl_deallocate before free" ||
        view_of_kernel(node.name, "destruction")) {
      return true;
    }
  }
  return false;
}

bool reused_an_address(const Profile& profile) {
  return std::any_of(profile.warnings.begin(), profile.warnings.end(), [](const auto& warning) {
    return contains(warning.first, "at an address still in use");
  });
}

}  // namespace

bool has_label(const ViewGroup& views) {
  return !views.label.empty() && views.label != "no-label" && views.label != "[unlabeled]";
}

MemoryUse::MemoryUse(const Profile& profile) {
  const std::set<std::string_view> views = initialised_views(profile.tree);
  const auto ranks = static_cast<double>(profile.ranks.size());
  std::set<std::string_view> allocated;
  std::uint64_t allocations = 0;
  std::uint64_t unfreed = 0;
  for (const SpaceProfile& space : profile.spaces) {
    has_peaks = has_peaks || space.peak.bytes > 0;
    for (const ViewGroup& group : space.allocations) {
      allocated.insert(group.label);
      allocations += group.count;
    }
    allocations += space.unknown_frees;
    for (const ViewGroup& group : space.unfreed) {
      unfreed += group.count;
      if (profile.ending != Occasion::finalize || is_kokkos_scratch(group.label)) continue;
      leaks.push_back({&space, &group, static_cast<double>(group.bytes) / ranks,
                       static_cast<double>(group.count) / ranks, views.count(group.label) != 0});
    }
  }
  for (const RankProfile& rank : profile.ranks)
    process_peak = std::max(process_peak, static_cast<double>(rank.process_peak_bytes));
  misses_allocations = std::any_of(views.begin(), views.end(), [&](std::string_view label) {
    return !label.empty() && allocated.count(label) == 0;
  });

  if (profile.missed) {
    misses_frees =
        (profile.missed->lost & kMemory) != 0 || (!leaks.empty() && reused_an_address(profile));
    misses_allocations = misses_allocations || (profile.missed->lost & kMemory) != 0;
  } else {
    // A program that frees not one of several Views has more likely taken the callback away.
    const bool frees_nothing = allocations == unfreed;
    const auto leaked_views =
        std::count_if(leaks.begin(), leaks.end(), [](const Leak& it) { return it.is_view; });
    misses_frees =
        !leaks.empty() && (misses_allocations || reused_an_address(profile) ||
                           (frees_nothing && (leaked_views > 1 || shows_frees(profile))));
  }
  if (misses_frees) leaks.clear();
  sort_largest_first(leaks, [](const Leak& it) { return it.bytes; });
}

}  // namespace kp
