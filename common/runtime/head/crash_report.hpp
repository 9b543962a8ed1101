#pragma once

#include "runtime/tool/run.hpp"

namespace kp {

/// Prints each thread's open frames to stderr, and has the tools save their buffers.
/// Async-signal-safe.
void report_crash(const Run& run, int signal);

}  // namespace kp
