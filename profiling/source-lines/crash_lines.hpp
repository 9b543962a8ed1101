#pragma once

#include "call_sites.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

/// Prints the user's line that crashed, and those where the open frames were made.
void print_lines_of_crash(const Run& run, CallSites& call_sites);

}  // namespace kp
