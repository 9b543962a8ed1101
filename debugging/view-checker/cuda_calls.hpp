// Hears, through CUPTI, what Kokkos does not tell: a launch's arguments, and CUDA's own waits.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/tool/run.hpp"
#include "support/cuda/driver.hpp"

namespace kp::check {

class CudaCalls {
 public:
  explicit CudaCalls(const Run& run) : run_(run) {}

  /// Does nothing without CUDA or CUPTI, or if another profiler holds that.
  void start();
  void stop();
  bool is_listening() const { return subscriber_ != nullptr; }

  /// Whether the program has waited for the GPU without Kokkos, since this was last asked.
  bool has_waited() { return has_waited_.exchange(false); }
  void begin_kernel(const Thread& thread);
  /// The words of the kernel's arguments, among which are its Views' addresses; nothing if unknown.
  std::optional<std::vector<std::uintptr_t>> end_kernel(const Thread& thread);

 private:
  struct Call;

  static void on_call(void* self, int domain, std::uint32_t id, const void* data);
  void take(const Call& call);
  void take_launch(const Call& call);
  void take_words(const void* from, std::size_t bytes);

  const Run& run_;
  const CudaDriver driver_;
  void* subscriber_ = nullptr;
  int (*unsubscribe_)(void*) = nullptr;
  std::atomic<bool> has_waited_{false};

  std::mutex mutex_;
  const Thread* launcher_ = nullptr;
  std::vector<std::uintptr_t> words_;
  bool has_copied_functor_ = false;
  bool is_known_ = true;
};

}  // namespace kp::check
