// Hands device records to the tools from a thread of its own.
#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "runtime/io/background_thread.hpp"
#include "runtime/tool/common_services.hpp"

namespace kp {

/// Publishing waits out a pause, and a pause waits for the threads that stand still while a window
/// ends. Those wait for the window's records, so taking a record must never wait.
class ActivityQueue {
 public:
  explicit ActivityQueue(const Run& run) : run_(run) {}

  /// The queue must then last as long as the process.
  void start() {
    background_thread(run_.warnings, [this] {
      for (;;) {
        std::unique_lock lock(mutex_);
        has_work_.wait(lock, [&] { return !waiting_.empty(); });
        lock.unlock();
        publish_all();
      }
    }).detach();
  }

  /// Copies the name. False if the queue is full.
  bool add(DeviceActivity activity) {
    const std::lock_guard lock(mutex_);
    if (waiting_.size() == kCapacity) return false;
    auto name = names_.find(activity.name);
    if (name == names_.end()) name = names_.emplace(activity.name).first;
    activity.name = *name;
    waiting_.push_back(activity);
    return true;
  }

  void wake() { has_work_.notify_one(); }

  /// Returns when all that was added has been published. Not from an event handler.
  void publish_all() {
    const std::lock_guard publishing(publishing_);
    taken_.clear();
    {
      const std::lock_guard lock(mutex_);
      taken_.swap(waiting_);
    }
    for (const DeviceActivity& activity : taken_) publish(run_, activity);
  }

 private:
  static constexpr std::size_t kCapacity = 1U << 18U;

  const Run& run_;
  std::mutex publishing_;
  std::vector<DeviceActivity> taken_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::vector<DeviceActivity> waiting_;
  std::set<std::string, std::less<>> names_;  // One for each of the program's kernels.
};

}  // namespace kp
