// Hands device records to the tools from a thread of its own.
#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "runtime/tool/common_services.hpp"

namespace kp {

/// Publishing waits out a pause, and a pause waits for the threads that stand still while a window
/// ends. Those wait for the window's records, so taking a record must never wait.
class ActivityQueue {
 public:
  explicit ActivityQueue(const Run& run) : run_(run) {}

  /// The queue must then last as long as the process.
  void start();
  /// Copies the name. False if the queue is full.
  bool add(DeviceActivity activity);
  void wake() { has_work_.notify_one(); }
  /// Returns when all that was added has been published. Not from an event handler.
  void publish_all();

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
