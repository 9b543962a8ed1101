#pragma once

#include <string>
#include <vector>

namespace kp {

/// Runs a program with our streams and environment, and passes signals on to it. Returns its wait
/// status. Throws std::runtime_error if it cannot be started.
int run_child(std::vector<std::string> command);

/// Returns the child's exit status; if a signal ended the child, the same ends this process.
int end_like(int wait_status);

/// The Unix time at which our parent process started.
double parent_start_time();

}  // namespace kp
