#include "api_callers.hpp"

#include <algorithm>

#include "runtime/io/background_thread.hpp"

namespace kp {
namespace {

constexpr std::chrono::milliseconds kLongestGathering{50};
constexpr std::chrono::milliseconds kLongestDraining{1000};

}  // namespace

ApiCallers::ApiCallers(const Run& run) : run_(run) {
  pthread_key_create(&key_, [](void* it) { static_cast<Caller*>(it)->is_alive_ = false; });
}

ApiCallers::Caller& ApiCallers::caller() {
  if (void* known = pthread_getspecific(key_)) return *static_cast<Caller*>(known);
  const std::lock_guard lock(mutex_);
  const auto unused = std::find_if(callers_.begin(), callers_.end(),
                                   [](const Caller& it) { return !it.is_alive_; });
  Caller& added = unused != callers_.end() ? *unused : callers_.emplace_back();
  added.is_alive_ = true;
  added.is_inside_ = false;
  added.latest_period_ = 0;
  added.is_ours_ = false;
  pthread_setspecific(key_, &added);
  return added;
}

bool ApiCallers::has_stranger() const {
  return std::any_of(callers_.begin(), callers_.end(), [](const Caller& it) {
    return it.is_alive_ && it.latest_period_ != 0 && !it.sends_events_ && it.held_ == nullptr;
  });
}

// Such a thread may be about to make its first call of this window, or be in one from before it.
bool ApiCallers::has_launch_under_way() const {
  bool is_found = false;
  run_.threads.for_each([&](const Thread& thread) {
    const Path& place = *thread.position();
    const bool uses_device =
        place.kind == Kind::copy ||
        (contains(kKernels | kFences, place.kind) && place.device().is_asynchronous());
    const auto is_holding_it = [&](const Caller& it) { return it.held_ == &thread; };
    is_found =
        is_found || (uses_device && std::none_of(callers_.begin(), callers_.end(), is_holding_it));
  });
  return is_found;
}

bool ApiCallers::are_all_held() const {
  return !has_stranger() && !has_launch_under_way() &&
         std::all_of(callers_.begin(), callers_.end(), [&](const Caller& it) {
           return !it.is_alive_ || it.held_ != nullptr ||
                  (!it.is_inside_ && it.latest_period_ != period_);
         });
}

void ApiCallers::stop_here() {
  Caller& me = caller();
  std::unique_lock lock(mutex_);
  me.held_ = run_.threads.caller();
  changed_.notify_all();
  changed_.wait(lock, [&] { return !is_stop_wanted_; });
  me.held_ = nullptr;
}

ApiCallers::Outcome ApiCallers::with_all_stopped(std::function<void()> drain,
                                                 std::function<void()> act) {
  const auto in = [](std::chrono::milliseconds time) {
    return std::chrono::system_clock::now() + time;
  };
  Caller& me = caller();
  std::unique_lock lock(mutex_);
  if (helper_ != Helper::none) return Outcome::busy_device;
  me.held_ = run_.threads.caller();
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
  me.held_ = nullptr;
  changed_.notify_all();
  return outcome_;
}

void ApiCallers::help() {
  caller().is_ours_ = true;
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

}  // namespace kp
