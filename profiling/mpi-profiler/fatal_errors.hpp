// On a fatal error MPI has the launcher kill the job, often before the process itself can end.
#pragma once

#include "runtime/tool/run.hpp"

namespace kp::mpi {

/// Has the library that holds `function` tell the head just before it does so. Its message and
/// status stay as they are. `scope` is its handle for `dlsym`.
void watch_for_fatal_errors(const void* function, void* scope, Head& head);

/// Tells the head, unless that was done already.
void note_first_abort(Head& head, Cause cause, int code);

}  // namespace kp::mpi
