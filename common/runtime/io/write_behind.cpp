#include "runtime/io/write_behind.hpp"

#include <poll.h>

#include "runtime/base/system.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {

bool WriteBehind::has_another_core() {
  const cpu_set_t cores = allowed_cpus();
  return CPU_COUNT(&cores) > 1;
}

WriteBehind::WriteBehind(Warnings& warnings, std::size_t block_size, Write write) {
  for (std::string& block : blocks_) block.reserve(block_size);
  thread_ = background_thread(warnings, [this, write = std::move(write)] { write_blocks(write); });
}

WriteBehind::~WriteBehind() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void WriteBehind::add(std::string& block) {
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return added_ - written_ < blocks_.size(); });
    blocks_[added_++ % blocks_.size()].swap(block);
  }
  changed_.notify_all();
}

void WriteBehind::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return written_ == added_; });
}

void WriteBehind::wait_in_crash() const {
  for (int milliseconds = 0; written_ != added_ && milliseconds < 1000; ++milliseconds)
    poll(nullptr, 0, 1);
}

void WriteBehind::write_blocks(const Write& write) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return written_ != added_ || is_ending_; });
    if (written_ == added_) return;
    lock.unlock();
    try {
      write(blocks_[written_ % blocks_.size()]);
    } catch (const std::bad_alloc&) {
      // Only the warning about a failed write allocates, and the caller must not wait for ever.
    }
    lock.lock();
    ++written_;
    changed_.notify_all();
  }
}

}  // namespace kp
