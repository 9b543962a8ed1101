#include "support/scenario.hpp"

#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iostream>
#include <thread>
#include <utility>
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
  usleep(1);  // As `RunningJob` does for ThreadSanitizer, since the caller may be another thread.
  std::cout << "waiting" << std::endl;
  // ThreadSanitizer may put a signal off until the next call, which `pause` would never make.
  while (true) usleep(10'000);
}

namespace {

/// The shelter's mappings are the only ones that lie between guards, with no reserve and no huge
/// pages. Their resident pages count.
std::size_t sheltered_bytes() {
  std::ifstream maps("/proc/self/smaps");
  std::size_t bytes = 0;
  std::size_t resident = 0;
  bool follows_guard = false;
  bool is_guard = false;
  for (std::string line; std::getline(maps, line);) {
    const auto has = [&](const char* part) { return line.find(part) != std::string::npos; };
    if (has(":00 ") || has("/")) follows_guard = std::exchange(is_guard, has(" ---p "));
    if (line.rfind("Rss:", 0) == 0) resident = std::stoul(line.substr(4)) * 1024;
    if (follows_guard && has("VmFlags:") && has(" nr") && has(" nh")) bytes += resident;
  }
  return bytes;
}

}  // namespace

std::size_t heap_bytes() {
  // A sanitizer's heap holds the shelter too.
  if (__sanitizer_get_current_allocated_bytes != nullptr)
    return __sanitizer_get_current_allocated_bytes();
  const std::size_t sheltered = sheltered_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return sheltered + heap.uordblks + heap.hblkhd;
}

}  // namespace kp::test
