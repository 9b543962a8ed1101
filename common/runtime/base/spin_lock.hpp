#pragma once

#include <atomic>
#include <thread>

namespace kp {

/// Spins briefly: what it guards takes less time than waking a thread.
class SpinLock {
 public:
  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire)) {
      for (int tries = 0; locked_.load(std::memory_order_relaxed); ++tries) {
        if (tries > 200) std::this_thread::yield();
      }
    }
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_{false};
};

}  // namespace kp
