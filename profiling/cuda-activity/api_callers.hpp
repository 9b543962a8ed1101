// The threads that call a device's API, and a moment in which none of them does.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "runtime/tool/run.hpp"

namespace kp {

/// A thread can be stopped only at one of its Kokkos events, where it is outside the API.
class ApiCallers {
 public:
  class Caller {
   public:
    bool is_ours() const { return is_ours_; }

   private:
    friend class ApiCallers;

    std::atomic<bool> is_alive_{true};
    std::atomic<bool> is_inside_{false};
    std::atomic<bool> sends_events_{false};
    std::atomic<std::uint64_t> latest_period_{0};
    const Thread* held_ = nullptr;  // Its state, while it is stopped.
    bool is_ours_ = false;
  };

  enum class Outcome : std::uint8_t { done, other_thread, busy_device };

  explicit ApiCallers(const Run& run);

  /// That of the calling thread.
  Caller& caller();
  /// As a thread enters or leaves the API.
  void note_call(Caller& it, bool is_entering, bool sends_events) const {
    it.is_inside_.store(is_entering, std::memory_order_relaxed);
    it.sends_events_.store(sends_events, std::memory_order_relaxed);
    it.latest_period_.store(period_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  }
  /// Threads that send events, and make no call from now on, need not be stopped.
  void begin_period() { ++period_; }

  /// Stops the other callers, and runs `drain` and then `act` on a thread of its own. The wait for
  /// them and for `drain` is limited, since they may be waiting for the caller, and `act` then does
  /// not run. `drain` may go on after the return.
  Outcome with_all_stopped(std::function<void()> drain, std::function<void()> act);

  /// At each event that is a safe place to stop.
  bool is_stop_wanted() const { return is_stop_wanted_.load(std::memory_order_relaxed); }
  void stop_here();

 private:
  enum class Helper : std::uint8_t { none, draining, abandoned, acting };

  bool are_all_held() const;
  bool has_stranger() const;
  bool has_launch_under_way() const;
  [[noreturn]] void help();

  const Run& run_;
  pthread_key_t key_{};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Caller> callers_;  // Those of threads that have ended are used again.
  std::atomic<std::uint64_t> period_{1};
  std::atomic<bool> is_stop_wanted_{false};
  bool has_helper_ = false;  // It lasts, since a driver keeps memory for each thread that it sees.
  std::function<void()> drain_;
  std::function<void()> act_;
  Helper helper_ = Helper::none;
  Outcome outcome_ = Outcome::done;
};

}  // namespace kp
