#include "studies/diff.hpp"

#include <algorithm>

#include "runtime/base/text.hpp"
#include "studies/intervals.hpp"

namespace kp {
namespace {

Comparison compare_times(const Repeats& before, const Repeats& after, double tolerance) {
  if (before.size() > 1 || after.size() > 1) return compare(before, after, tolerance);
  std::optional<Intervals> both = intervals_between(after[0], before[0]);
  if (both) std::swap(both->first, both->second);
  if (!both) both = intervals_between(before[0], after[0]);
  if (!both) return compare(before, after, tolerance);
  Comparison comparison = compare({both->first}, {both->second}, tolerance);
  comparison.notes.insert(comparison.notes.begin(), both->note);
  return comparison;
}

ProgramDiff diff_of(const Repeats& before, const Repeats& after, const DiffRules& rules) {
  ProgramDiff diff{compare_times(before, after, rules.tolerance), {}};
  if (!rules.judges_times) {
    diff.comparison.changes.clear();
    diff.comparison.verdict = Ruling::none;
    diff.comparison.more_runs = 0;
  }
  diff.verdict = diff.comparison.verdict;
  for (const Counted what : rules.counted) {
    if (diff.counts.emplace_back(check_count(what, before, after)).has_grown())
      diff.verdict = Ruling::regression;
  }
  return diff;
}

}  // namespace

bool ProgramDiff::is_unchecked() const {
  const auto is_unknown = [](const CountCheck& it) { return !it.why_unknown.empty(); };
  const auto is_missed = [](const CountCheck& it) { return it.is_missed; };
  return !counts.empty() && (std::all_of(counts.begin(), counts.end(), is_unknown) ||
                             std::any_of(counts.begin(), counts.end(), is_missed));
}

Diff::Diff(const std::vector<Repeats>& before, const std::vector<Repeats>& after,
           DiffRules by_rules)
    : rules(std::move(by_rules)) {
  for (const auto& [old, now] : pair_up(before, after)) {
    if (old == nullptr) {
      only_after.push_back(joined(now->front().command, " "));
    } else if (now == nullptr) {
      only_before.push_back(joined(old->front().command, " "));
    } else {
      programs.push_back(diff_of(*old, *now, rules));
    }
  }
}

std::size_t Diff::count(Ruling verdict) const {
  return static_cast<std::size_t>(std::count_if(
      programs.begin(), programs.end(), [&](const auto& it) { return it.verdict == verdict; }));
}

bool Diff::is_unchecked() const {
  return std::any_of(programs.begin(), programs.end(),
                     [](const ProgramDiff& it) { return it.is_unchecked(); });
}

}  // namespace kp
