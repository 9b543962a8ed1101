// The threads that run OpenMP kernels, and the processors that they have.
#pragma once

#include <vector>

#include "runtime/base/system.hpp"

namespace kp {

struct OpenMpTeam {
  std::vector<pid_t> threads;  ///< By their numbers; empty if unknown.
  std::vector<int> cores;      ///< As in RankProfile.

  /// Runs an empty parallel region, so it is for a thread that is about to run one anyway.
  static OpenMpTeam of_caller();
};

}  // namespace kp
