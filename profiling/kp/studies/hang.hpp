// Where a job's ranks are, and what follows if they do not move.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "inputs/program.hpp"

namespace kp {

struct HangAnalysis {
  /// The place in the source at which each rank was stopped, where that is known.
  using Lines = std::map<int, std::string>;

  HangAnalysis(const Program& program, const Lines& lines);

  /// Such as `ranks 0-1, 3: MPI_Barrier in residual, for 40.0 s`; the smallest groups first.
  std::vector<std::string> groups;
  /// Empty unless ranks have stalled.
  std::string verdict;
  /// How quickly the main loop goes round, now and at first. Empty until that is known.
  std::string pace;
  double latest_word = 0;  ///< Unix time.
  double longest_interval = 0;
};

}  // namespace kp
