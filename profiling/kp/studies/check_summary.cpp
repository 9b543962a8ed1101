#include "studies/check_summary.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "inputs/launches.hpp"
#include "render/units.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

using Results = std::vector<check::Result>;

std::vector<CheckSummary::Group> grouped_faults(const Results& results) {
  std::vector<std::pair<const check::Fault*, const check::Result*>> all;
  bool names_programs = false;
  for (const check::Result& result : results) {
    names_programs = names_programs || result.identity.launch != results[0].identity.launch;
    for (const check::Fault& fault : result.faults) all.emplace_back(&fault, &result);
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.first->time < b.first->time; });
  std::vector<CheckSummary::Group> groups;
  std::map<std::array<std::string, 4>, std::size_t> places;
  for (const auto& [fault, result] : all) {
    const auto [place, is_new] = places.try_emplace(
        {result->identity.launch, fault->check, fault->culprit, fault->view}, groups.size());
    const int rank = result->rank_count > 1 ? result->rank : -1;
    if (!is_new && groups[place->second].rank != rank) {
      groups[place->second].others.insert(rank);
    } else {
      groups.push_back({*fault, names_programs ? result->identity.program : "", rank, {}});
    }
  }
  return groups;
}

std::vector<std::string> gaps_in(const Results& results) {
  std::map<std::string, std::vector<const check::Result*>> launches;
  for (const check::Result& result : results) launches[result.identity.launch].push_back(&result);
  std::vector<std::string> gaps;
  for (const auto& [launch, members] : launches) {
    std::set<int> heard;
    std::vector<int> cut;
    for (const check::Result* result : members) {
      heard.insert(result->rank);
      if (!result->has_ended) cut.push_back(result->rank);
    }
    std::sort(cut.begin(), cut.end());
    const std::vector<int> silent = ranks_missing_from(heard, members[0]->rank_count);
    const std::string program = in_quotes(members[0]->identity.program);
    if (!cut.empty()) {
      gaps.push_back(formatted("{} did not come to its end{}.", program,
                               members[0]->rank_count > 1 ? " on " + ranks_named(cut) : ""));
    }
    if (!silent.empty())
      gaps.push_back(formatted("{} left no result on {}.", program, ranks_named(silent)));
  }
  return gaps;
}

/// Ranks often have the same problem but for their file's name, so only the first few are told.
std::vector<std::string> problems_in(const Results& results) {
  constexpr std::size_t kMostProblems = 3;
  std::vector<std::string> problems;
  std::set<std::string> known;
  for (const check::Result& result : results) {
    for (const std::string& problem : result.problems) {
      if (known.insert(problem).second && problems.size() < kMostProblems)
        problems.push_back(problem);
    }
  }
  if (known.size() > problems.size())
    problems.push_back("and " + counted(known.size() - problems.size(), "more such problem"));
  return problems;
}

std::vector<std::string> coverage_of(const Results& results) {
  check::Result total;
  std::size_t ended = 0;
  for (const check::Result& result : results) {
    for (const std::string& note : result.notes) {
      if (std::count(total.notes.begin(), total.notes.end(), note) == 0)
        total.notes.push_back(note);
    }
    if (!result.has_ended) continue;
    ++ended;
    total.launches += result.launches;
    total.checked_launches += result.checked_launches;
    total.compared_launches += result.compared_launches;
    total.checked_views += result.checked_views;
    for (const auto& [why, count] : result.skipped) total.skipped[why] += count;
  }
  if (ended == 0) return total.notes;
  const auto text = [](std::uint64_t count) { return count_text(static_cast<double>(count)); };
  std::vector<std::string> lines{formatted("Checked: {} of {} launches, and {}{}.",
                                           text(total.checked_launches), text(total.launches),
                                           counted(total.checked_views, "View"),
                                           ended > 1 ? formatted(", in {} processes", ended) : "")};
  if (total.compared_launches > 0)
    lines.push_back(
        formatted("Launches that agree with the record: {}.", text(total.compared_launches)));
  for (const auto& [why, count] : total.skipped)
    lines.push_back(formatted("{}: {}.", why, text(count)));
  lines.insert(lines.end(), total.notes.begin(), total.notes.end());
  return lines;
}

}  // namespace

CheckSummary summarise_checks(const Results& results) {
  return {grouped_faults(results), problems_in(results), gaps_in(results), coverage_of(results)};
}

}  // namespace kp
