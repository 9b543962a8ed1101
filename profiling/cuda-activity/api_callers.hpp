// The threads that call a device's API, and a moment in which none of them does.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "runtime/io/background_thread.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

/// A thread can be stopped only at one of its Kokkos events, where it is outside the API.
class ApiCallers {
 public:
  struct Caller {
    std::atomic<bool> is_alive{true};
    std::atomic<bool> is_inside{false};
    std::atomic<bool> sends_events{false};
    std::atomic<std::uint64_t> latest_period{0};
    const Thread* held = nullptr;  // Its state, while it is stopped.
    bool is_ours = false;
    Nanoseconds launch_began = 0;  // Of the call that it is in, if that gives the device work.
  };

  enum class Outcome : std::uint8_t { done, other_thread, busy_device };

  explicit ApiCallers(const Run& run) : run_(run) {
    pthread_key_create(&key_, [](void* it) { static_cast<Caller*>(it)->is_alive = false; });
  }

  /// That of the calling thread.
  Caller& caller() {
    if (void* known = pthread_getspecific(key_)) return *static_cast<Caller*>(known);
    const std::lock_guard lock(mutex_);
    const auto unused = std::find_if(callers_.begin(), callers_.end(),
                                     [](const Caller& it) { return !it.is_alive; });
    Caller& added = unused != callers_.end() ? *unused : callers_.emplace_back();
    added.is_alive = true;
    added.is_inside = false;
    added.latest_period = 0;
    added.is_ours = false;
    pthread_setspecific(key_, &added);
    return added;
  }

  /// As a thread enters or leaves the API.
  void note_call(Caller& it, bool is_entering, bool sends_events) const {
    it.is_inside.store(is_entering, std::memory_order_relaxed);
    it.sends_events.store(sends_events, std::memory_order_relaxed);
    it.latest_period.store(period_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  }
  /// Threads that send events, and make no call from now on, need not be stopped.
  void begin_period() { ++period_; }

  /// Stops the other callers, and runs `drain` and then `act` on a thread of its own. The wait for
  /// them and for `drain` is limited, since they may be waiting for the caller, and `act` then does
  /// not run. `drain` may go on after the return.
  Outcome with_all_stopped(std::function<void()> drain, std::function<void()> act) {
    const auto in = [](std::chrono::milliseconds time) {
      return std::chrono::system_clock::now() + time;
    };
    Caller& me = caller();
    std::unique_lock lock(mutex_);
    if (helper_ != Helper::none) return Outcome::busy_device;
    me.held = run_.threads.caller();
    is_stop_wanted_ = true;
    outcome_ = Outcome::other_thread;
    try {
      if (!has_stranger() &&
          changed_.wait_until(lock, in(kLongestGathering), [&] { return are_all_held(); })) {
        if (!has_helper_) background_thread(run_.warnings, [this] { help(); }).detach();
        has_helper_ = true;
        drain_ = std::move(drain);
        act_ = std::move(act);
        helper_ = Helper::draining;
        changed_.notify_all();
      }
    } catch (const std::exception& error) {  // The others must be let go whatever happens.
      run_.warnings.warn("thread failed", "a thread of the tools failed ({}).", error.what());
    }
    if (!changed_.wait_until(lock, in(kLongestDraining),
                             [&] { return helper_ != Helper::draining; })) {
      helper_ = Helper::abandoned;
      outcome_ = Outcome::busy_device;
    }
    changed_.wait(lock, [&] { return helper_ != Helper::acting; });
    is_stop_wanted_ = false;
    me.held = nullptr;
    changed_.notify_all();
    return outcome_;
  }

  /// At each event that is a safe place to stop.
  bool is_stop_wanted() const { return is_stop_wanted_.load(std::memory_order_relaxed); }

  void stop_here() {
    Caller& me = caller();
    std::unique_lock lock(mutex_);
    me.held = run_.threads.caller();
    changed_.notify_all();
    changed_.wait(lock, [&] { return !is_stop_wanted_; });
    me.held = nullptr;
  }

 private:
  static constexpr std::chrono::milliseconds kLongestGathering{50};
  static constexpr std::chrono::milliseconds kLongestDraining{1000};

  enum class Helper : std::uint8_t { none, draining, abandoned, acting };

  bool are_all_held() const {
    return !has_stranger() && !has_launch_under_way() &&
           std::all_of(callers_.begin(), callers_.end(), [&](const Caller& it) {
             return !it.is_alive || it.held != nullptr ||
                    (!it.is_inside && it.latest_period != period_);
           });
  }

  bool has_stranger() const {
    return std::any_of(callers_.begin(), callers_.end(), [](const Caller& it) {
      return it.is_alive && it.latest_period != 0 && !it.sends_events && it.held == nullptr;
    });
  }

  // Such a thread may be about to make its first call of this window, or be in one from before it.
  bool has_launch_under_way() const {
    bool is_found = false;
    run_.threads.for_each([&](const Thread& thread) {
      const Path& place = *thread.position();
      const bool uses_device =
          place.kind == Kind::copy ||
          (contains(kKernels | kFences, place.kind) && place.device().is_asynchronous());
      const auto is_holding_it = [&](const Caller& it) { return it.held == &thread; };
      is_found = is_found ||
                 (uses_device && std::none_of(callers_.begin(), callers_.end(), is_holding_it));
    });
    return is_found;
  }

  [[noreturn]] void help() {
    caller().is_ours = true;
    std::unique_lock lock(mutex_);
    const auto run_unlocked = [&](const std::function<void()>& work) {
      lock.unlock();
      work();
      lock.lock();
    };
    for (;;) {
      changed_.wait(lock, [&] { return helper_ != Helper::none; });
      run_unlocked(drain_);
      // A thread that was not waited for may have come back meanwhile.
      if (helper_ == Helper::draining && are_all_held()) {
        helper_ = Helper::acting;
        run_unlocked(act_);
        outcome_ = Outcome::done;
      }
      helper_ = Helper::none;
      changed_.notify_all();
    }
  }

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
