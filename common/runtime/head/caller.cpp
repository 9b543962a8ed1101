#include "runtime/head/caller.hpp"

#include <cxxabi.h>
#include <unwind.h>

#include <typeinfo>

#include "runtime/head/signal_actions.hpp"

namespace kp {
namespace {

struct LastWalk {
  Fate& fate;
  SignalAt own;
  SignalAt handled;
  bool has_started = own.instruction == 0;
  bool is_in_handler = false;
  int frames = 0;
};

_Unwind_Reason_Code take_last_frame(_Unwind_Context* frame, void* data) {
  constexpr int kLongestWalk = 256;
  LastWalk& walk = *static_cast<LastWalk*>(data);
  Fate& fate = walk.fate;
  int was_interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
  if (was_interrupted != 0) {
    walk.is_in_handler = true;
    bool starts_here = address == walk.own.instruction;
    if (!starts_here && address == walk.handled.instruction) {
      starts_here = kind_of_signal(walk.handled.signal) == SignalKind::fault;
      if (starts_here) fate.cause = Cause::crash;
      if (starts_here || fate.signal == 0) fate.signal = walk.handled.signal;
    }
    if (starts_here) fate.depth = 0;
    walk.has_started = walk.has_started || starts_here;
  }
  if (walk.has_started && address != 0 && fate.depth < fate.stack.size())
    fate.stack[fate.depth++] = was_interrupted != 0 ? address : address - 1;
  return ++walk.frames < kLongestWalk ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

void note_place(Fate& fate, const Threads& threads) {
  const auto is_idle = [](const Thread* it) {
    return it == nullptr || it->position()->parent == nullptr;
  };
  const Thread* chosen = threads.caller();
  if (is_idle(chosen)) {
    threads.for_each([&](const Thread& other) {
      const bool has_workers = other.position()->host_kernel == HostKernel::threaded;
      if (has_workers || (threads.caller() == nullptr && is_idle(chosen))) chosen = &other;
    });
  }
  fate.thread = chosen;
  fate.place = chosen != nullptr ? chosen->position() : nullptr;
}

void note_exception(Fate& fate) {
  fate.exception = std::current_exception();
  if (fate.exception) fate.exception_type = abi::__cxa_current_exception_type()->name();
}

bool note_stack(Fate& fate, SignalAt own, SignalAt handled) {
  fate.stack[0] = own.instruction;  // All that is left if the stack cannot be unwound.
  fate.depth = own.instruction != 0 ? 1 : 0;
  LastWalk walk{fate, own, handled};
  _Unwind_Backtrace(take_last_frame, &walk);
  return walk.is_in_handler;
}

}  // namespace kp
