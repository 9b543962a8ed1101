#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kp {

/// Runs a program with our streams and environment, and passes on the signals that reach only us.
/// Returns its wait status. Throws std::runtime_error if it cannot be started.
int run_child(std::vector<std::string> command);

/// After `run_child`: whether processes that the program started are still running.
bool has_descendants();

/// After `run_child`: runs `work` in a process of its own, which Ctrl-C ends, so that nothing in it
/// can change our exit status. Returns its wait status.
int run_apart(const std::function<void()>& work);

/// Returns the child's exit status; if a signal ended the child, the same ends this process.
int end_like(int wait_status);

}  // namespace kp
