// All that `kp diff` finds: each pair of programs, by its times and by its exact counts.
#pragma once

#include "inputs/problems.hpp"
#include "studies/comparison.hpp"
#include "studies/exact_counts.hpp"
#include "studies/unfinished.hpp"

namespace kp {

struct DiffRules {
  double tolerance = 0.1;
  bool judges_times = true;  ///< With them go peaks, and bytes copied beyond the tolerance.
  std::vector<Counted> counted;
};

struct ProgramDiff {
  Comparison comparison;  ///< Without changes, if times are not judged.
  std::vector<CountCheck> counts;
  Ruling verdict = Ruling::none;  ///< On the runs that were compared.
  bool has_unfinished_runs = false;

  /// Whether the gate is open for want of figures, not because they held.
  bool is_unchecked() const;
};

/// Nothing unless one is a checkpoint of the process that later wrote the other.
std::optional<Comparison> compare_intervals(const Program& before, const Program& after,
                                            double tolerance);

struct Diff {
  /// Pairs by command line; what is left, by executable and in order. Two lone programs always
  /// pair.
  Diff(RunsOfASide runs_before, RunsOfASide runs_after, DiffRules by_rules, Problems not_read);

  std::size_t count(Ruling verdict) const;
  bool is_unchecked() const;
  /// Then nothing can be said to have held.
  bool is_incomplete() const { return !unread.empty() || !unfinished.empty(); }

  DiffRules rules;
  Problems unread;
  std::vector<Unfinished> unfinished;
  std::vector<ProgramDiff> programs;
  std::vector<std::string> only_before;  ///< Their commands.
  std::vector<std::string> only_after;
};

}  // namespace kp
