#include "studies/verdict.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "figures/chains.hpp"

namespace kp {
namespace {

/// Time that has only moved to another path is no gain, so the run must show half of it.
bool is_a_gain(const Change& change, const Total& run) {
  return !change.is_of_a_time() ||
         run.before.value - run.after.value >= (change.before.value - change.after.value) / 2;
}

}  // namespace

void fold_chains(Comparison& comparison) {
  using Row = std::tuple<NodeId, Change::What, std::string_view, Ruling>;
  const auto row_at = [](NodeId id, const Change& it) {
    return Row{id, it.what, it.name, it.judgement.verdict};
  };
  std::map<Row, Change*> rows;
  for (Change& change : comparison.changes) {
    if (change.node) rows[row_at(*change.node, change)] = &change;
  }
  for (const auto& [row, change] : rows) {
    const PathPair& inner = comparison.paths[*change->node];
    const auto found = rows.find(row_at(inner.parent, *change));
    if (*change->node == kRoot || found == rows.end()) continue;
    const PathPair& outer = comparison.paths[inner.parent];
    const auto are_alike = [&](double a, double b) {
      return continues_chain(outer.kind, std::max(a, b), inner.kind, std::min(a, b));
    };
    Change& above = *found->second;
    if (are_alike(outer.before.host, inner.before.host) &&
        are_alike(outer.after.host, inner.after.host) &&
        are_alike(above.before.value, change->before.value) &&
        are_alike(above.after.value, change->after.value))
      above.is_folded = true;
  }
}

void reach_verdict(Comparison& comparison) {
  const std::vector<Change>& changes = comparison.changes;
  const bool is_quicker = std::any_of(changes.begin(), changes.end(), [](const Change& it) {
    return it.what == Change::What::time && it.node == kRoot &&
           it.judgement.verdict == Ruling::improvement;
  });
  for (const Change& change : changes) {
    const Judgement& it = change.judgement;
    if (it.verdict == Ruling::too_noisy && (is_quicker || !it.may_matter)) continue;
    if (it.verdict == Ruling::improvement && !is_a_gain(change, comparison.totals[0])) continue;
    comparison.verdict = std::max(comparison.verdict, it.verdict);
    comparison.remedy = std::max(comparison.remedy, it.remedy);
    comparison.more_runs = std::max(comparison.more_runs, it.more_runs);
  }
  if (comparison.verdict != Ruling::too_noisy) comparison.more_runs = 0;
}

}  // namespace kp
