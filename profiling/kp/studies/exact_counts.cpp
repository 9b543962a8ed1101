#include "studies/exact_counts.hpp"

#include <algorithm>
#include <map>

#include "figures/account.hpp"
#include "figures/memory_use.hpp"
#include "figures/mpi_time.hpp"
#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

/// What one node, or one label's allocations there, adds to a count.
struct Entry {
  NodeId node;
  std::string detail;
  Tally tally;
  const ViewGroup* views = nullptr;
};

/// Polls and waits come as often as timing has it, and each receive is some rank's send.
bool is_counted(const Node& node, Counted what) {
  if (what == Counted::fences) return node.kind == Kind::fence;
  if (what == Counted::copies) return node.kind == Kind::copy;
  if (what == Counted::kernels) return is_kernel(node.kind);
  if (what != Counted::messages) return false;
  const mpi::Role role = mpi_role_of(node).value_or(mpi::Role::poll);
  return role == mpi::Role::send || role == mpi::Role::exchange || role == mpi::Role::collective ||
         role == mpi::Role::one_sided || role == mpi::Role::start;
}

std::vector<Entry> entries_of(const Profile& profile, Counted what) {
  std::vector<Entry> entries;
  for (NodeId id = 1; id < profile.tree.size(); ++id) {
    const Node& node = profile.tree[id];
    if (is_counted(node, what)) entries.push_back({id, "", {messages_of(node), node.bytes}});
  }
  if (what != Counted::allocations) return entries;
  for (const SpaceProfile& space : profile.spaces) {
    for (const ViewGroup& views : space.allocations) {
      entries.push_back(
          {views.node,
           formatted("{} ({})", has_label(views) ? views.label : "(no label)", space.name),
           {views.count, views.bytes},
           &views});
    }
  }
  return entries;
}

Tally total_of(const Program& run, Counted what) {
  Tally total;
  for (const Entry& entry : entries_of(*run.profile, what)) {
    total.count += entry.tally.count;
    total.bytes += entry.tally.bytes;
  }
  return total;
}

std::string why_messages_are_unknown(const Profile& profile) {
  if (!profile.has_mpi) return unmeasured_parts(profile)[Part::mpi_wait];
  for (NodeId id = 1; id < profile.tree.size(); ++id) {
    const Node& node = profile.tree[id];
    if (is_counted(node, Counted::messages) && !knows_bytes(node))
      return formatted("what {} sent is not known", node.name);
  }
  return {};
}

bool has_lost(const Profile& profile, Counted what) {
  const KindSet kinds = what == Counted::kernels       ? kKernels
                        : what == Counted::copies      ? kCopies
                        : what == Counted::fences      ? kFences
                        : what == Counted::allocations ? kMemory
                                                       : 0;
  return profile.missed && (profile.missed->lost & kinds) != 0;
}

std::string why_not_recorded(const Profile& profile, Counted what) {
  if (has_lost(profile, what)) return "the program kept some of them from the tools";
  if (what == Counted::fences && reports_no_fences(profile)) return "Kokkos 3.4 reports no fences";
  if (what == Counted::fences && profile.sampled) return "the sampler holds back fences";
  if (what == Counted::messages) return why_messages_are_unknown(profile);
  if (what == Counted::allocations && MemoryUse(profile).misses_allocations)
    return "some allocations were not seen";
  return {};
}

std::string why_not_recorded(const Repeats& runs, Counted what) {
  for (const Program& run : runs) {
    if (std::string why = why_not_recorded(*run.profile, what); !why.empty()) return why;
  }
  return {};
}

std::string why_not_comparable(const Repeats& before, const Repeats& after) {
  for (const Repeats* side : {&before, &after}) {
    for (const Program& run : *side) {
      const std::size_t ranks = run.profile->ranks.size();
      if (run.profile->is_partial()) return "a run is partial";
      if (ranks + run.ranks_elsewhere.size() < static_cast<std::size_t>(run.rank_count))
        return "some ranks left no profile";
      if (ranks != before[0].profile->ranks.size()) return "the sides differ in ranks";
    }
  }
  return {};
}

/// What Kokkos does within a kernel or copy has no line of its own.
const SourceList& nearest_sources(const Sources& sources, const CallTree& tree,
                                  const Entry& entry) {
  if (entry.views != nullptr) return sources.of(*entry.views);
  NodeId id = entry.node;
  while (sources.of(id).empty() && contains(kKernels | kCopies, tree[tree[id].parent].kind))
    id = tree[id].parent;
  return sources.of(id);
}

std::vector<CountCheck::Place> places_that_grew(const Profile& before, const Profile& after,
                                                Counted what) {
  CallTree joint;
  const std::vector<NodeId> old_ids = joint.merge(before.tree);
  const std::vector<NodeId> new_ids = joint.merge(after.tree);
  std::map<std::pair<NodeId, std::string>, Tally> earlier;
  for (const Entry& entry : entries_of(before, what))
    earlier[{old_ids[entry.node], entry.detail}] = entry.tally;
  const Sources sources(after);
  std::vector<CountCheck::Place> places;
  for (const Entry& entry : entries_of(after, what)) {
    const Tally old = earlier[{new_ids[entry.node], entry.detail}];
    if (!entry.tally.exceeds(old)) continue;
    std::vector<std::string> names = after.tree.path_to(entry.node);
    if (!entry.detail.empty()) names.push_back(entry.detail);
    places.push_back(
        {joined(names, " / "), old, entry.tally, nearest_sources(sources, after.tree, entry)});
  }
  sort_largest_first(places, [](const CountCheck::Place& it) {
    return std::pair(static_cast<double>(it.after.count) - static_cast<double>(it.before.count),
                     static_cast<double>(it.after.bytes) - static_cast<double>(it.before.bytes));
  });
  return places;
}

}  // namespace

CountCheck check_count(Counted what, const Repeats& before, const Repeats& after) {
  CountCheck check{what, why_not_comparable(before, after), true, {}, {}, false, {}};
  if (!check.why_unknown.empty()) return check;
  const std::string why_not_before = why_not_recorded(before, what);
  const std::string why_not_after = why_not_recorded(after, what);
  check.why_unknown = why_not_after.empty() ? why_not_before : why_not_after;
  check.is_missed = why_not_before.empty() != why_not_after.empty() ||
                    has_lost(*after[0].profile, what) ||
                    (!why_not_after.empty() && what == Counted::messages &&
                     (after[0].rank_count > 1 || after[0].profile->has_mpi));
  if (!check.why_unknown.empty()) return check;

  const auto extreme_of = [&](const Repeats& runs, bool is_most) {
    Tally extreme = total_of(runs[0], what);
    const auto pick = [&](std::uint64_t x, std::uint64_t y) { return (x > y) == is_most ? x : y; };
    for (const Program& run : runs) {
      const Tally total = total_of(run, what);
      check.varies = check.varies || total.exceeds(extreme) || extreme.exceeds(total);
      extreme = {pick(total.count, extreme.count), pick(total.bytes, extreme.bytes)};
    }
    return extreme;
  };
  check.before = extreme_of(before, true);
  check.after = extreme_of(after, false);
  if (check.has_grown())
    check.places = places_that_grew(*before.back().profile, *after.back().profile, what);
  return check;
}

}  // namespace kp
