// Keeps our handler in front of the program's, and on a stack with room. Where the process's
// preloaded library shows us the program's calls of `sigaction`, it sees and sets its own actions
// as if we were not there. All of this is async-signal-safe, but for `stand_in_front` and
// `provide_signal_stack`.
#pragma once

#include <csignal>
#include <cstdint>

#include "runtime/state/threads.hpp"

namespace kp {

enum class SignalKind : std::uint8_t {
  unwatched,
  stop,   ///< Asks the program to end; every tool reports first.
  fault,  ///< The program has crashed.
  other,  ///< Matters only while the program has no handler for it, when it is fatal.
};
SignalKind kind_of_signal(int signal);

/// Blocks or unblocks them for the caller. A blocked fault ends the process at once, whatever it
/// was about to end with.
void mask_faults(int how);

using SignalHandler = void (*)(int, siginfo_t*, void*);
void stand_in_front(SignalHandler handler);
/// In a forked child: puts the program's own actions back.
void step_aside();

/// Whether a handler that the program installs later goes behind ours, and we see it call `_exit`.
bool sees_later_handlers();
/// False if the program has put a handler over ours, which may yet call it.
bool is_in_front(int signal);
bool has_own_handler(int signal);

/// Does what the signal would have done without us.
void pass_on(int signal, siginfo_t* info, void* context);
/// Gives `signal` to our handler alone, for the little time that the process has left.
void take_over(int signal);
/// Ends the process as the signal does when it has no handler.
void die_of(int signal);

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
