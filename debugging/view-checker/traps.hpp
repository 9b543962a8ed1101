// Turns on the guards, and notes each access that they catch, in the signal handler.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "edge_watch.hpp"
#include "guards.hpp"
#include "shields.hpp"

namespace kp::check {

/// Or Valgrind.
bool has_sanitizer();

class Traps final : public SignalTaker, GuardListener {
 public:
  explicit Traps(const Run& run);

  /// As the tool is made.
  void start(bool clears_new_memory);
  /// Why no block is guarded; empty if they are.
  const std::string& obstacle() const { return obstacle_; }
  /// Whether the host's blocks are to get no canaries either.
  bool stands_back() const { return stands_back_; }
  bool is_preloaded() const { return hooks_ != nullptr; }
  /// For a block that was not guarded, in case it came from a Kokkos 3 that is linked statically.
  void learn_from(std::uintptr_t block, std::uint64_t bytes) const;

  /// For accesses by the threads that work for it. A graph counts.
  void note_kernel(const Step& kernel) {
    kernel_thread_ = kernel.thread;
    kernel_ = kernel.path;
    launch_ = kernel.launch;
  }

  bool has_news() const { return count_ != 0; }
  struct News {
    std::vector<Trapped> accesses;
    bool has_run_away = false;  ///< Far enough to reach other blocks.
  };
  News take_news();
  /// The latest fault that was not the guards' doing, without its step and calls.
  const Trapped& crash() const { return crash_; }

  /// The ranges from which the program has taken rights since this was last asked.
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> take_protections();
  bool has_protections() const { return has_protections_; }

  bool take(int signal, siginfo_t& info, ucontext_t& context) override;

 private:
  void wrong_free(std::uintptr_t address) override;
  void protecting(std::uintptr_t start, std::uint64_t bytes) override;
  Trapped describe(std::uintptr_t address, const ucontext_t* context) const;
  void keep(std::uintptr_t address, const ucontext_t* context);

  const Run& run_;
  GuardHooks* hooks_ = nullptr;
  std::string obstacle_;
  bool stands_back_ = false;

  std::atomic<const Thread*> kernel_thread_{nullptr};
  std::atomic<const Path*> kernel_{nullptr};
  std::atomic<std::uint64_t> launch_{0};
  struct Slot {
    Trapped access;
    std::atomic<bool> is_ready{false};
  };
  std::array<Slot, 64> slots_;
  std::atomic<std::size_t> count_{0};
  std::atomic<std::uint64_t> opened_bytes_{0};
  Trapped crash_;
  std::atomic<bool> is_noting_crash_{false};

  std::mutex protections_mutex_;
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> protections_;
  std::atomic<bool> has_protections_{false};

 public:
  Shields shields;
  EdgeWatch watch;  // Last, since it needs the hooks.
};

}  // namespace kp::check
