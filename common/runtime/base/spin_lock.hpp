#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace kp {

/// For what mostly takes less time than waking a thread: leaving it is a plain store, where
/// std::mutex needs a second atomic operation. If the holder blocks, as on a pipe, waiters sleep.
/// With nobody waiting it measured 0.6 of std::mutex's time (own_parts).
class SpinLock {
 public:
  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire)) wait();
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() const {
    constexpr int kSpins = 200;
    constexpr int kYields = 50;
    constexpr std::chrono::microseconds kLongestSleep(5000);
    std::chrono::microseconds sleep(20);
    for (int tries = 0; tries < kSpins + kYields && is_locked(); ++tries) {
      if (tries >= kSpins) std::this_thread::yield();
    }
    for (; is_locked(); sleep = std::min(sleep * 2, kLongestSleep)) {
      std::this_thread::sleep_for(sleep);
    }
  }
  bool is_locked() const { return locked_.load(std::memory_order_relaxed); }

  std::atomic<bool> locked_{false};
};

}  // namespace kp
