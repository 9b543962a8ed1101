#include "studies/exact_counts.hpp"

#include <map>

#include "figures/ranking.hpp"

namespace kp {
namespace {

Tally total_of(const Program& run, Counted what) {
  Tally total;
  for (const auto& entry : tallies_of(*run.profile, what)) {
    total.count += entry.second.count;
    total.bytes += entry.second.bytes;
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

std::vector<CountCheck::Place> places_that_grew(const Profile& before, const Profile& after,
                                                Counted what) {
  CallTree joint;
  const std::vector<NodeId> old_ids = joint.merge(before.tree);
  const std::vector<NodeId> new_ids = joint.merge(after.tree);
  std::map<std::pair<NodeId, std::string>, Tally> earlier;
  for (const auto& [place, tally] : tallies_of(before, what))
    earlier[{old_ids[place.node], place.detail()}] = tally;
  const Sources sources(after);
  std::vector<CountCheck::Place> places;
  for (const auto& [place, tally] : tallies_of(after, what)) {
    const Tally old = earlier[{new_ids[place.node], place.detail()}];
    if (tally.exceeds(old))
      places.push_back(
          {place.text(after.tree), old, tally, place.nearest_sources(sources, after.tree)});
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
  const std::string key(name_of(what));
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
