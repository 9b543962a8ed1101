// The endings that Kokkos does not announce: signals, crashes and exits. docs/architecture.md
// gives the steps.
//
// A stop signal skips the salvage, and the reporter writes every report. If it waits for a lock
// that a stopped thread holds, such as malloc's, the threads go on for a moment; to the program,
// the signal has merely come later.
#pragma once

#include <functional>

#include "runtime/head/run_state.hpp"

namespace kp {

using WriteReports = std::function<void(Occasion)>;

/// Follows KOKKOS_TOOLS_SIGNALS. `write_reports` runs on another thread.
void start_watching(RunState& run, const WriteReports& write_reports);
/// In a forked child, which has none of our threads.
void stop_watching();

/// Saves what a crash would, and returns. Async-signal-safe.
void end_abruptly(Cause cause, int status);

/// Runs `write_reports`, for `finalize` or `exit`. A signal that came first, or comes meanwhile,
/// still decides how the program ends.
void end_in_order(RunState& run, Occasion occasion, int status, const WriteReports& write_reports);

/// A process whose `main` leaves by `pthread_exit` ends with its last thread, and ours must not
/// count. Call once the thread that started the tools is ending.
void exit_after_the_programs_last_thread(Warnings& warnings);

}  // namespace kp
