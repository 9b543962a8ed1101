// An outside tool with a thread of its own. It publishes the size of the heap as a counter, and
// tells other tools how many samples it has taken.
#include <kp_tools.h>
#include <malloc.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace {

const kp_tools_v1* g_tools = nullptr;
std::atomic<bool> g_is_running{false};
std::atomic<std::uint64_t> g_samples{0};
std::thread* g_thread = nullptr;  // A static thread object would abort a program that calls `exit`.

void take_samples() {
  while (g_is_running) {
    const auto heap = mallinfo2();
    const auto bytes = static_cast<double>(heap.uordblks + heap.hblkhd);
    if (g_tools->publish_counter("heap", "bytes", bytes) == 0) ++g_samples;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

int tell_samples(void* /*context*/, void* request) {
  *static_cast<std::uint64_t*>(request) = g_samples;
  return 0;
}

}  // namespace

extern "C" void kokkosp_init_library(int, std::uint64_t, std::uint32_t, void*) {
  g_tools = kp_tools();
  if (g_tools->is_connected == 0) return;
  g_tools->offer_service("heap-sampler/samples/1", tell_samples, nullptr);
  g_is_running = true;
  g_thread = new std::thread(take_samples);
}

extern "C" void kokkosp_finalize_library() {
  if (!g_is_running.exchange(false)) return;
  g_thread->join();
  delete g_thread;
}
