// Reports that the program did not ask for: on a signal, in a crash, and at checkpoints.
#pragma once

#include <functional>

#include "runtime/head/run_state.hpp"

namespace kp {

using WriteReports = std::function<void(Occasion)>;

/// Follows KOKKOS_TOOLS_SIGNALS and KOKKOS_TOOLS_CHECKPOINT. `write_reports` runs on other threads.
void start_watching(RunState& run, const WriteReports& write_reports);

/// Before the last report: lets a signal that is being held back take its effect first.
void wait_for_held_signal();

/// In a forked child, which has none of our threads: signals take their effect at once.
void stop_holding_signals();

}  // namespace kp
