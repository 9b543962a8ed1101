// The stacks that signal handlers run on.
#pragma once

#include "runtime/state/threads.hpp"

namespace kp {

/// Lets handlers run on the calling thread after a stack overflow.
void provide_signal_stack(Thread& thread);

void call_with_room(void (*work)(void*), void* argument);

/// A program's own signal stack may be only just large enough for its handler. If the caller is on
/// such a one, `work` runs on another, with signals blocked. Async-signal-safe.
template <class Work>
void with_room(Work work) {
  call_with_room([](void* it) { (*static_cast<Work*>(it))(); }, &work);
}

}  // namespace kp
