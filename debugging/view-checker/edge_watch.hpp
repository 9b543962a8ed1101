// Sees each access to the pages in which Views begin and end, where no guard page can.
//
// Kokkos insists on an aligned block with the header in front, so no placement brings a guard right
// up to the data. Unlike `mprotect`, a protection key binds only the watched threads; and a
// processor has only four watchpoints.
#pragma once

#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <deque>
#include <vector>

#include "runtime/tool/common_services.hpp"

namespace kp::check {

/// A page that a View shares with what is not its data.
struct Edge {
  std::uintptr_t page;
  std::uintptr_t data_start;
  std::uintptr_t data_end;
  /// Kokkos itself reads this part of the header.
  std::uintptr_t header_start;
  std::uintptr_t header_end;
};

/// For the time of a watch, those pages get a protection key that the watched threads lack. Each
/// access then faults, is judged, and is let through for one instruction. Other threads, and other
/// processes such as MPI's, notice nothing. A system call would fail on such a page, so the watched
/// threads have theirs diverted too: a plain one is let through, and any other ends the watch.
///
/// It needs x86-64 with protection keys, and Linux 5.11.
class EdgeWatch {
 public:
  enum class Verdict : std::uint8_t { not_ours, sound, stray };

  /// `key` is one that all threads may use, or -1.
  EdgeWatch(int key, const SignalTaker& taker);

  /// Why no watch can be kept; null if one can.
  const char* obstacle() const { return obstacle_; }

  /// One thread starts all watches, each once all threads have left the one before. False if the
  /// program's signal handlers are in the way. It stops by itself after `most_steps`.
  bool start(const std::vector<Edge>& edges, std::uint64_t most_steps);
  /// For each thread that is to be watched, at the start and at the end.
  void join();
  void leave();
  /// From any thread. Async-signal-safe.
  void stop();
  bool is_on() const { return is_on_; }
  /// The accesses that were judged since this was last asked.
  std::uint64_t take_steps() { return steps_.exchange(0); }
  /// What one of those has cost so far. In a virtual machine that can be five times as much.
  Nanoseconds step_time() const { return step_time_; }

  /// For any signal, before any system call. Async-signal-safe.
  Verdict meet(int signal, const siginfo_t& info, ucontext_t& context);

 private:
  struct Page : Edge {
    explicit Page(const Edge& edge) : Edge(edge) {}
    std::atomic<bool> has_key{true};
    std::atomic<std::uint32_t> steps{0};
  };
  struct Seat {
    std::atomic<pthread_t> thread{0};
    /// Linux reads this before each of the thread's system calls.
    std::atomic<char> diverts_calls{0};
    Nanoseconds faulted = 0;  ///< When the access came that is being stepped over.
  };

  Seat* own_seat();
  void time_step(Seat& seat);
  void release(Page& page);
  bool is_stray(std::uintptr_t address, const ucontext_t& context);
  void step(ucontext_t& context);
  void set_rights(ucontext_t& context, bool has_key) const;

  const int key_;
  const SignalTaker& taker_;
  const char* obstacle_ = nullptr;
  unsigned rights_offset_ = 0;   // Within a signal's saved registers.
  std::uintptr_t restorer_ = 0;  // The code by which a handler returns.
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> vector_readers_;  // Ranges of code.

  std::atomic<bool> is_on_{false};
  std::deque<Page> pages_;  // In order.
  std::array<Seat, 512> seats_;
  std::atomic<int> stoppers_{0};  // Threads that are reading `pages_` to end the watch.
  std::atomic<std::uint64_t> steps_{0};
  std::uint64_t most_steps_ = 0;
  std::atomic<Nanoseconds> step_time_{4000};
};

}  // namespace kp::check
