#pragma once

#include "runtime/head/run_state.hpp"

namespace kp {

/// Prints each thread's open frames to stderr. Async-signal-safe.
void report_crash(const RunState& run, int signal, bool has_handler);

/// Async-signal-safe.
void say_that_handled_crashes_go_unreported();

}  // namespace kp
