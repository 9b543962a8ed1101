// What libkp_process_preload.so and the head know of each other. That library stands between the
// program and the C library, where it sees what Kokkos tells no tool.
#pragma once

#include <array>
#include <atomic>
#include <csignal>

namespace kp {

using SetAction = int (*)(int signal, const struct sigaction* action, struct sigaction* earlier);

struct ProcessHooks {
  /// Of the three standard descriptors, before the program could open a file in their place.
  std::array<bool, 3> was_closed_at_start;
  /// The `sigaction` that the program would have reached.
  SetAction next_sigaction;

  /// Gets the program's calls of `sigaction` and `signal` first. False leaves one to the C library.
  std::atomic<bool (*)(int signal, const struct sigaction* action, struct sigaction* earlier)>
      take_action;
  /// Runs before `_exit`, `_Exit` and `quick_exit`, which run no destructors.
  std::atomic<void (*)(int status)> before_exit;
};

extern "C" [[gnu::weak, gnu::visibility("default")]] ProcessHooks* kp_process_hooks_v1();

/// Null if the library was not preloaded.
inline ProcessHooks* process_hooks() {
  return kp_process_hooks_v1 != nullptr ? kp_process_hooks_v1() : nullptr;
}

}  // namespace kp
