// Where the calling thread is as it ends the process. Nothing here allocates.
#pragma once

#include "runtime/state/fate.hpp"
#include "runtime/state/threads.hpp"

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

}  // namespace kp
