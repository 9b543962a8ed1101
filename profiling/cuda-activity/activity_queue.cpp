#include "activity_queue.hpp"

#include "runtime/io/background_thread.hpp"

namespace kp {

void ActivityQueue::start() {
  background_thread(run_.warnings, [this] {
    for (;;) {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return !waiting_.empty(); });
      lock.unlock();
      publish_all();
    }
  }).detach();
}

bool ActivityQueue::add(DeviceActivity activity) {
  const std::lock_guard lock(mutex_);
  if (waiting_.size() == kCapacity) return false;
  auto name = names_.find(activity.name);
  if (name == names_.end()) name = names_.emplace(activity.name).first;
  activity.name = *name;
  waiting_.push_back(activity);
  return true;
}

void ActivityQueue::publish_all() {
  const std::lock_guard publishing(publishing_);
  taken_.clear();
  {
    const std::lock_guard lock(mutex_);
    taken_.swap(waiting_);
  }
  for (const DeviceActivity& activity : taken_) publish(run_, activity);
}

}  // namespace kp
