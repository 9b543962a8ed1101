#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kp {

/// Runs a program with our streams and environment, and passes on the signals that reach only us.
/// Returns its wait status; after a signal that stopped them all, once its descendants have had
/// time to end too. Throws std::runtime_error if it cannot be started.
int run_child(std::vector<std::string> command);

/// After `run_child`: the name of a process that the program left running, or else empty. The
/// daemon that MPI starts for a program without a launcher does not count.
std::string process_left_running();

/// After `run_child`: runs `work` in a process of its own, which Ctrl-C ends, so that nothing in it
/// can change our exit status. Returns its wait status, or 0 after complaining of an error.
int run_apart(const std::function<void()>& work);

/// A launcher kills the other ranks as soon as one ends badly. So if a signal has stopped the child
/// of a rank but the first, this waits: rank 0 has yet to print, and its end ends the wait.
void leave_time_for_rank_zero(int wait_status);

/// Returns the child's exit status; if a signal ended the child, the same ends this process.
int end_like(int wait_status);

/// `run_child` starts `kp` under this name, which matches no `pkill kp`, to witness signals.
inline constexpr const char* kWitnessName = "signal-witness";
/// The `main` of that process.
int answer_as_witness();

}  // namespace kp
