// Rewrites the profile now and then, for endings that give no warning.
#pragma once

#include "runtime/head/reporter.hpp"
#include "runtime/head/run_state.hpp"

namespace kp {

/// Follows KOKKOS_TOOLS_CHECKPOINT and KOKKOS_TOOLS_AUTO_CHECKPOINT.
void start_checkpoints(RunState& run, const WriteReports& write_reports);

}  // namespace kp
