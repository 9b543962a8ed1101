#include "studies/diff.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

using Key = std::vector<std::string>;

Key by_executable(const Program& program) { return {program.name}; }

Key by_command_and_ranks(const Program& program) {
  Key key = command_key(program);
  key.push_back(std::to_string(program.rank_count));
  return key;
}

ProgramDiff diff_of(const Repeats& before, const Repeats& after, const DiffRules& rules) {
  std::optional<Comparison> of_one_run;
  if (before.size() == 1 && after.size() == 1)
    of_one_run = compare_intervals(before[0], after[0], rules.tolerance);
  ProgramDiff diff{of_one_run ? *of_one_run : compare(before, after, rules.tolerance), {}};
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

/// Programs repeat each other if they have the same executable's name, arguments and ranks, and
/// came as often before in their runs.
std::vector<Repeats> sort_into_repeats(RunsOfASide runs) {
  std::vector<Repeats> all;
  std::map<std::pair<Key, std::size_t>, std::size_t> places;
  for (std::vector<Program>& run : runs) {
    std::map<Key, std::size_t> turns;
    for (Program& program : run) {
      const Key key = by_command_and_ranks(program);
      const auto [place, is_new] = places.try_emplace({key, turns[key]++}, all.size());
      if (is_new) all.emplace_back();
      all[place->second].push_back(std::move(program));
    }
  }
  return all;
}

bool has_run_of(const std::vector<Unfinished>& unfinished, const Repeats& repeats) {
  return std::any_of(unfinished.begin(), unfinished.end(), [&](const Unfinished& it) {
    return command_key(it.program) == command_key(repeats.front());
  });
}

}  // namespace

bool ProgramDiff::is_unchecked() const {
  const auto is_unknown = [](const CountCheck& it) { return !it.why_unknown.empty(); };
  const auto is_missed = [](const CountCheck& it) { return it.is_missed; };
  return !counts.empty() && (std::all_of(counts.begin(), counts.end(), is_unknown) ||
                             std::any_of(counts.begin(), counts.end(), is_missed));
}

Diff::Diff(RunsOfASide runs_before, RunsOfASide runs_after, DiffRules by_rules, Problems not_read)
    : rules(std::move(by_rules)),
      unread(std::move(not_read)),
      unfinished(take_unfinished(runs_before, runs_after)) {
  const std::vector<Repeats> before = sort_into_repeats(std::move(runs_before));
  const std::vector<Repeats> after = sort_into_repeats(std::move(runs_after));
  std::vector<const Repeats*> partners(after.size());
  std::set<const Repeats*> unpaired;
  if (before.size() == 1 && after.size() == 1) {
    partners[0] = before.data();
  } else {
    for (const Repeats& old : before) unpaired.insert(&old);
  }
  for (const auto key_of : {by_command_and_ranks, command_key, by_executable}) {
    std::multimap<Key, const Repeats*> waiting;
    for (const Repeats* old : unpaired) waiting.emplace(key_of(old->front()), old);
    for (std::size_t i = 0; i < after.size(); ++i) {
      const auto [first, end] = waiting.equal_range(key_of(after[i].front()));
      if (partners[i] != nullptr || first == end) continue;
      partners[i] = waiting.extract(first).mapped();
      unpaired.erase(partners[i]);
    }
  }
  // A program whose partner did not finish is not new or gone.
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (partners[i] != nullptr) {
      programs.emplace_back(diff_of(*partners[i], after[i], rules)).has_unfinished_runs =
          has_run_of(unfinished, *partners[i]) || has_run_of(unfinished, after[i]);
    } else if (!has_run_of(unfinished, after[i])) {
      only_after.push_back(joined(after[i].front().command, " "));
    }
  }
  for (const Repeats* old : unpaired) {
    if (!has_run_of(unfinished, *old)) only_before.push_back(joined(old->front().command, " "));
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
