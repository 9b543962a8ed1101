// What the view checker found in all processes of a run, put together.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "formats/check/result.hpp"

namespace kp {

struct CheckSummary {
  /// Ranks with the same culprit and View share one.
  struct Group {
    check::Fault earliest;
    std::string program;  ///< Empty if the run has only one.
    int rank;             ///< Of the earliest; negative for a lone process.
    std::set<int> others;
  };

  std::vector<Group> faults;  ///< Earliest first.
  std::vector<std::string> problems;
  /// Sentences on the processes that did not come to their end, or left no result.
  std::vector<std::string> gaps;
  std::vector<std::string> remarks;
  /// Sentences on what was left out.
  std::vector<std::string> coverage;
  /// What was looked at, and for which kinds of fault.
  std::string scope;
  /// Why nothing was looked at; empty if something was.
  std::string why_nothing;
  bool uses_cuda = false;
  bool has_filled_integers = false;

  bool is_complete() const { return problems.empty() && gaps.empty() && why_nothing.empty(); }
};

CheckSummary summarise_checks(const std::vector<check::Result>& results);

}  // namespace kp
