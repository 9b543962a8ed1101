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

/// A test suite starts such a process for each test that expects an abort.
bool was_outlived(const check::Result& result, const Results& results) {
  return !result.has_ended && result.pid != 0 &&
         std::any_of(results.begin(), results.end(), [&](const check::Result& it) {
           return it.has_ended && it.pid == result.parent && it.host == result.host;
         });
}

std::vector<std::string> gaps_in(const Results& results) {
  std::map<std::string, std::vector<const check::Result*>> launches;
  for (const check::Result& result : results) {
    if (!was_outlived(result, results)) launches[result.identity.launch].push_back(&result);
  }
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

void add_new(std::vector<std::string>& all, const std::vector<std::string>& more) {
  for (const std::string& text : more) {
    if (std::count(all.begin(), all.end(), text) == 0) all.push_back(text);
  }
}

check::Result total_of(const Results& results) {
  check::Result total;
  for (const check::Result& result : results) {
    add_new(total.notes, result.notes);
    add_new(total.sought, result.sought);
    add_new(total.not_sought, result.not_sought);
    if (total.remarks.empty()) total.remarks = result.remarks;  // Other ranks' are much the same.
    total.launches += result.launches;
    total.checked_launches += result.checked_launches;
    total.compared_launches += result.compared_launches;
    total.checked_views += result.checked_views;
    total.graph_runs += result.graph_runs;
    total.dual_views += result.dual_views;
    if (result.races) (total.races ? *total.races : total.races.emplace()).add(*result.races);
    total.uses_cuda = total.uses_cuda || result.uses_cuda;
    total.has_filled_integers = total.has_filled_integers || result.has_filled_integers;
    for (const auto& [why, count] : result.skipped) total.skipped[why] += count;
    if (was_outlived(result, results))
      ++total.skipped["Child processes that ended abruptly, while their parent went on"];
  }
  return total;
}

std::string text_of(std::uint64_t count) { return count_text(static_cast<double>(count)); }

std::vector<std::string> coverage_of(const check::Result& total) {
  std::vector<std::string> lines;
  if (total.compared_launches > 0)
    lines.push_back(
        formatted("Launches that agree with the record: {}.", text_of(total.compared_launches)));
  if (total.races) add_new(lines, total.races->sentences());
  if (total.dual_views > 0)
    lines.push_back(formatted("DualViews that were followed: {}.", text_of(total.dual_views)));
  for (const auto& [why, count] : total.skipped)
    lines.push_back(formatted("{}: {}.", why, text_of(count)));
  add_new(lines, total.notes);
  return lines;
}

std::string scope_of(const check::Result& total, const Results& results) {
  const bool is_whole = std::all_of(results.begin(), results.end(), [](const check::Result& it) {
    return it.has_ended || it.was_cut;
  });
  std::string text =
      formatted("Checked: {}{} of {} launches, {}and {}{}.", is_whole ? "" : "at least ",
                text_of(total.checked_launches), text_of(total.launches),
                total.graph_runs > 0 ? counted(total.graph_runs, "run") + " of graphs, " : "",
                counted(total.checked_views, "View"),
                results.size() > 1 ? formatted(", in {} processes", results.size()) : "");
  if (!total.sought.empty())
    append(text, " Sought: {}. Not sought: {}.", joined(total.sought, "; "),
           joined(total.not_sought, "; "));
  return text;
}

}  // namespace

CheckSummary summarise_checks(const Results& results) {
  const check::Result total = total_of(results);
  CheckSummary summary{grouped_faults(results),
                       problems_in(results),
                       gaps_in(results),
                       total.remarks,
                       coverage_of(total),
                       scope_of(total, results),
                       {},
                       total.uses_cuda,
                       total.has_filled_integers};
  if (total.races && !total.races->obstacle.empty())
    summary.why_nothing = "it could not look for races: " + total.races->obstacle;
  if (!summary.gaps.empty() || !summary.why_nothing.empty()) return summary;
  if (total.checked_views == 0) {
    summary.why_nothing = "it saw no View that it could read";
  } else if (total.checked_launches == 0 && total.launches > 0) {
    summary.why_nothing = "it looked at none of the launches";
  }
  return summary;
}

}  // namespace kp
