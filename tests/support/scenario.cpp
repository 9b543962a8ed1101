#include "support/scenario.hpp"

#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <thread>
#include <vector>

// Present under a sanitizer, whose allocator mallinfo2 knows nothing of.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace kp::test {

void on_threads(int count, const std::function<void(int)>& work) {
  std::atomic<int> ready{0};
  std::vector<std::thread> threads(static_cast<std::size_t>(count));
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const int index = ready++;
      while (ready < count) std::this_thread::yield();
      work(index);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void require(bool holds, const std::string& what) {
  if (holds) return;
  std::cerr << "scenario failed: " << what << '\n';
  _exit(99);
}

void wait_to_be_killed() {
  std::cout << "waiting" << std::endl;
  // ThreadSanitizer may put a signal off until the next call, which `pause` would never make.
  while (true) usleep(10'000);
}

std::size_t heap_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr)
    return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace kp::test
