// Where the threads are as the process ends: noted in its fate, and printed. Nothing allocates.
#pragma once

#include "runtime/head/run_state.hpp"

namespace kp {

/// A signal, and the instruction at which it came.
struct SignalAt {
  int signal = 0;
  std::uintptr_t instruction = 0;
};

void note_place(Fate& fate, const Threads& threads);
void note_exception(Fate& fate);

/// The stack starts where `own` came, if the caller handles one. `handled` is the latest signal
/// that went to a handler of the program's. If the caller is still in that, it is the fate's
/// signal, and if that was a fault, the stack starts there. Returns whether the caller is in any
/// handler.
bool note_stack(Fate& fate, SignalAt own, SignalAt handled);

/// Prints each thread's open frames to stderr. Both are async-signal-safe.
void report_crash(const RunState& run, int signal, bool has_handler);
void say_that_handled_crashes_go_unreported();

}  // namespace kp
