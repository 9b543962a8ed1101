// What libkp_process_preload.so and the head know of each other. That library stands between the
// program and the C library, where it sees what Kokkos tells no tool.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

namespace kp {

using SetAction = int (*)(int signal, const struct sigaction* action, struct sigaction* earlier);

/// `scan` is a read that does not tell its bytes.
enum class IoKind : std::uint8_t { read, scan, write, sync, open_and_close };

/// Sees the program's calls of the C library for files. It must be async-signal-safe, and keep
/// `errno`.
class IoWatcher {
 public:
  struct Call {
    void* tally = nullptr;  ///< If null, `end` is not called.
    std::int64_t start = 0;
  };

  virtual Call begin(IoKind kind, const void* caller) = 0;
  virtual void end(const Call& call, std::size_t bytes) = 0;

 protected:
  ~IoWatcher() = default;
};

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
  std::atomic<IoWatcher*> io_watcher;
  std::atomic<std::uint32_t> unloads;  ///< Calls of `dlclose`.
};

extern "C" [[gnu::weak, gnu::visibility("default")]] ProcessHooks* kp_process_hooks_v2();

/// Null if the library was not preloaded.
inline ProcessHooks* process_hooks() {
  return kp_process_hooks_v2 != nullptr ? kp_process_hooks_v2() : nullptr;
}

/// It stays 0 if the library was not preloaded.
inline const std::atomic<std::uint32_t>& library_unloads() {
  static const std::atomic<std::uint32_t> never{0};
  return process_hooks() != nullptr ? process_hooks()->unloads : never;
}

}  // namespace kp
