#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <mutex>

namespace kp {

/// Buffers are used again, since fresh pages would fault in the program's launch calls.
class BufferPool {
 public:
  static constexpr std::size_t kBufferBytes = 1U << 20U;

  /// Null if too many are in use.
  std::uint8_t* take() {
    const std::lock_guard lock(mutex_);
    if (idle_count_ > 0) return idle_[--idle_count_];
    if (made_ == idle_.size()) return nullptr;
    ++made_;
    return static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  }

  void give_back(std::uint8_t* buffer) {
    const std::lock_guard lock(mutex_);
    idle_[idle_count_++] = buffer;
  }

 private:
  std::mutex mutex_;
  std::array<std::uint8_t*, 64> idle_{};
  std::size_t idle_count_ = 0;
  std::size_t made_ = 0;
};

}  // namespace kp
