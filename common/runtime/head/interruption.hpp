// What a signal found its thread doing, and how to have it come again. Async-signal-safe.
#pragma once

#include <csignal>
#include <cstdint>

#include "runtime/base/clock.hpp"
#include "runtime/base/system.hpp"

namespace kp {

struct Interruption {
  Interruption(int number, siginfo_t* details, void* registers);

  /// A call through a bad pointer faults where there is nothing to unwind. This then sets the saved
  /// registers back to the call. Returns the instruction that they are at.
  std::uintptr_t step_back_from_wild_call() const;

  int signal;
  siginfo_t* info;
  void* context;

  std::uintptr_t instruction = 0;
  /// One that we sent, for a signal that came earlier.
  bool is_reminder;
  /// The thread faulted or raised it, so it must not run one more instruction.
  bool is_synchronous;
  /// If the handler returned now, the program could not tell that the signal had come. It could if
  /// it had sent it, or a sleep had been cut short.
  bool is_unnoticed;
};

/// A clock for deadlines, which no program's own stands in for.
inline Nanoseconds real_time() { return time_on(CLOCK_MONOTONIC); }

inline constexpr pid_t kAnyThread = 0;
/// Has `signal` come to `thread` after `delay`. False if the system refuses.
bool remind(pid_t thread, int signal, Nanoseconds delay);
/// At once, to all threads but the caller and `spared`.
void remind_other_threads(int signal, pid_t spared);

/// As /proc gives it, such as `R` or `S`; 0 if there is no such thread.
char state_of_thread(pid_t thread);

}  // namespace kp
