// All that `kp diff` finds: each pair of programs, by its times and by its exact counts.
#pragma once

#include "studies/comparison.hpp"
#include "studies/exact_counts.hpp"

namespace kp {

struct DiffRules {
  double tolerance = 0.1;
  bool judges_times = true;  ///< With them go peaks, and bytes copied beyond the tolerance.
  std::vector<Counted> counted;
};

struct ProgramDiff {
  Comparison comparison;  ///< Without changes, if times are not judged.
  std::vector<CountCheck> counts;
  Ruling verdict = Ruling::none;

  /// Whether the gate is open for want of figures, not because they held.
  bool is_unchecked() const;
};

/// `runs` holds each run's programs, in order. Programs repeat each other if they have the same
/// executable's name, arguments and ranks, and came as often before in their runs.
std::vector<Repeats> sort_into_repeats(std::vector<std::vector<Program>> runs);

/// Nothing unless one is a checkpoint of the process that later wrote the other.
std::optional<Comparison> compare_intervals(const Program& before, const Program& after,
                                            double tolerance);

struct Diff {
  /// Pairs by command line; what is left, by executable and in order. Two lone programs always
  /// pair.
  Diff(const std::vector<Repeats>& before, const std::vector<Repeats>& after, DiffRules by_rules);

  std::size_t count(Ruling verdict) const;
  bool is_unchecked() const;

  DiffRules rules;
  std::vector<ProgramDiff> programs;
  std::vector<std::string> only_before;  ///< Their commands.
  std::vector<std::string> only_after;
};

}  // namespace kp
