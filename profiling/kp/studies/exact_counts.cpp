#include "studies/exact_counts.hpp"

#include <map>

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

bool is_counted(const Node& node, Counted what) {
  if (what == Counted::fences) return node.kind == Kind::fence;
  if (what == Counted::copies) return node.kind == Kind::copy;
  if (what == Counted::kernels) return is_kernel(node.kind);
  const mpi::Call* call = is_mpi(node) ? mpi::call_named(node.name) : nullptr;
  return what == Counted::messages && call != nullptr && call->is_a_message();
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

std::string why_not_comparable(const Repeats& before, const Repeats& after) {
  for (const Repeats* side : {&before, &after}) {
    for (const Program& run : *side) {
      if (run.profile->is_partial()) return "a run is partial";
      if (run.lacks_ranks()) return "some ranks left no profile";
      if (run.profile->ranks.size() != before[0].profile->ranks.size())
        return "the sides differ in ranks";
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
  const std::string key(name_of(what));  // In a profile's coverage too.
  Coverage old;
  Coverage now;
  for (const Program& run : before) old.merge(run.profile->coverage_of(key));
  for (const Program& run : after) now.merge(run.profile->coverage_of(key));
  if (!old.is_exact() || !now.is_exact()) check.why_unknown = now.is_exact() ? old.why : now.why;
  check.is_missed = old.is_exact() != now.is_exact() || now.basis == Basis::estimated ||
                    (!now.is_exact() && what == Counted::messages && after[0].rank_count > 1);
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
