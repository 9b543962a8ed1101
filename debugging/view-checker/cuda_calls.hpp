// Hears, through CUPTI, what Kokkos does not tell: a launch's arguments, graphs, and CUDA's own
// waits. It also enlarges each allocation by a red zone.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/io/background_thread.hpp"
#include "runtime/tool/run.hpp"
#include "support/cuda/driver.hpp"

namespace kp::check {

/// What is added to an allocation of so many bytes.
constexpr std::uint64_t red_zone_bytes(std::uint64_t bytes) {
  return std::clamp<std::uint64_t>(bytes / 1024 * 64, 4U << 10U, 1U << 20U);
}

/// The words of a kernel's arguments, among which are its Views' addresses.
struct Arguments {
  std::vector<std::uintptr_t> words;
  /// A lambda holds only what it names, but a large class holds Views for all its kernels.
  bool are_all_used = false;
};

class CudaCalls {
 public:
  explicit CudaCalls(const Run& run) : run_(run) {}

  /// Does nothing without CUDA or CUPTI, or if another profiler holds that.
  void start(bool follows_waits, bool adds_red_zones) {
    int version = 0;
    if (driver_.version == nullptr || driver_.version(&version) != 0) return;
    VendorLibrary cupti(cupti_names(version));
    const auto subscribe = cupti.find<int(void**, decltype(on_call)*, void*)>("cuptiSubscribe");
    const auto name_of = cupti.find<int(int, std::uint32_t, const char**)>("cuptiGetCallbackName");
    const auto enable = cupti.find<int(unsigned, void*, int, std::uint32_t)>("cuptiEnableCallback");
    unsubscribe_ = cupti["cuptiUnsubscribe"];
    const SignalsBlocked blocked;  // CUPTI starts a thread.
    void* subscriber = nullptr;
    if (!cupti.problem().empty() || subscribe(&subscriber, on_call, this) != 0) return;
    subscriber_ = subscriber;
    for (std::uint32_t id = 1; id < kMostFunctions; ++id) {
      const char* name = nullptr;
      if (name_of(kDriverDomain, id, &name) == 0 && name != nullptr &&
          ((adds_red_zones && is_allocation(name)) || is_graph(name) || is_launch(name) ||
           is_copy_to_gpu(name) || (follows_waits && is_wait(name)))) {
        enable(1, subscriber_, kDriverDomain, id);
      }
    }
  }

  void stop() {
    if (subscriber_ != nullptr) unsubscribe_(std::exchange(subscriber_, nullptr));
  }

  bool is_listening() const { return subscriber_ != nullptr; }

  /// Whether the program has waited for the GPU without Kokkos, since this was last asked.
  bool has_waited() { return has_waited_.exchange(false); }

  /// The same for the launch of a graph.
  bool has_launched_graph() { return has_launched_graph_.exchange(false); }

  void begin_kernel(const Thread& thread) {
    const std::lock_guard lock(mutex_);
    launcher_ = &thread;
    words_.clear();
    has_copied_functor_ = false;
    is_known_ = true;
  }

  /// Nothing if they are unknown.
  std::optional<Arguments> end_kernel(const Thread& thread) {
    constexpr std::size_t kWordsOfSmallFunctor = 64;
    const std::lock_guard lock(mutex_);
    if (!is_listening() || std::exchange(launcher_, nullptr) != &thread || !is_known_)
      return std::nullopt;
    // A lambda that has captured `*this` is as large as the class.
    return Arguments{words_, words_.size() <= kWordsOfSmallFunctor * (is_lambda_ ? 4 : 1)};
  }

 private:
  // From CUPTI's headers, so that the build needs no toolkit.
  static constexpr int kDriverDomain = 1;
  static constexpr std::uint32_t kMostFunctions = 2000;

  /// The start of CUpti_CallbackData.
  struct Call {
    int has_returned;
    const char* function;
    const void* parameters;
    const int* result;
    const char* kernel;
  };
  struct LaunchParameters {
    void* function;
    std::array<unsigned, 7> sizes;
    void* stream;
    void** arguments;
  };
  struct CopyParameters {
    std::uint64_t to;
    const void* from;
    std::size_t bytes;
  };

  struct AllocationParameters {
    void* result;
    std::size_t bytes;
  };

  static bool is_allocation(std::string_view name) {
    return name == "cuMemAlloc_v2" || name == "cuMemAllocManaged" || name == "cuMemHostAlloc";
  }
  static bool is_graph(std::string_view name) { return starts_with(name, "cuGraphLaunch"); }
  static bool is_launch(std::string_view name) { return starts_with(name, "cuLaunch"); }
  static bool is_copy_to_gpu(std::string_view name) {
    return starts_with(name, "cuMemcpyHtoDAsync");
  }

  /// Which work a call waits for is not followed: it counts for all.
  static bool is_wait(std::string_view name) {
    for (const char* start : {"cuCtxSynchronize", "cuStreamSynchronize", "cuStreamQuery",
                              "cuStreamWaitEvent", "cuEventSynchronize", "cuEventQuery"}) {
      if (starts_with(name, start)) return true;
    }
    return (starts_with(name, "cuMemcpy") || starts_with(name, "cuMemFree")) &&
           !contains(name, "Async");
  }

  // No exception may unwind through CUPTI.
  static void on_call(void* self, int /*domain*/, std::uint32_t /*id*/, const void* data) {
    auto& calls = *static_cast<CudaCalls*>(self);
    try {
      calls.take(*static_cast<const Call*>(data));
    } catch (const std::exception&) {
      calls.has_waited_ = true;
    }
  }

  void take(const Call& call) {
    const Thread* thread = run_.threads.caller();
    if (thread != nullptr && (thread->is_inside() || thread->fencing)) return;  // A tool's own.
    if (is_graph(call.function)) {
      has_launched_graph_ = true;
      return;
    }
    if (is_allocation(call.function)) {
      // CUPTI does not promise that this takes effect, so a red zone is used only once the driver
      // has confirmed the larger size.
      auto& wanted = *static_cast<AllocationParameters*>(const_cast<void*>(call.parameters));
      if (call.has_returned == 0 && wanted.bytes != 0)
        wanted.bytes = std::max(wanted.bytes, wanted.bytes + red_zone_bytes(wanted.bytes));
      return;
    }
    if (is_wait(call.function)) {
      // Kokkos reports its own fences, and MPI waits only for its own streams.
      const Kind place = thread != nullptr ? thread->position()->kind : Kind::root;
      if (call.has_returned != 0 && *call.result == 0 &&
          (place == Kind::root || place == Kind::region))
        has_waited_ = true;
      return;
    }
    const std::lock_guard lock(mutex_);
    if (call.has_returned != 0 || thread == nullptr || thread != launcher_) return;
    if (is_launch(call.function)) return take_launch(call);
    // Kokkos sends a functor of 512 bytes to 32 kB to constant memory first.
    constexpr std::size_t kLargestFunctor = 32U << 10U;
    const auto& copy = *static_cast<const CopyParameters*>(call.parameters);
    if (copy.bytes > kLargestFunctor) return;
    take_words(copy.from, copy.bytes);
    has_copied_functor_ = true;
  }

  void take_launch(const Call& call) {
    const std::string_view function = call.function;
    const std::string_view kernel = call.kernel != nullptr ? call.kernel : "";
    is_lambda_ = contains(kernel, "EUl");  // So a closure's type begins in a mangled name.
    if (contains(kernel, "launch_constant_memory") && has_copied_functor_) return;
    std::size_t index = 0;
    if (contains(kernel, "launch_local_memory") &&
        (function == "cuLaunchKernel" || function == "cuLaunchKernel_ptsz")) {
      const auto& launch = *static_cast<const LaunchParameters*>(call.parameters);
      // The runtime hands the driver either kind of handle.
      for (const auto ask : {driver_.kernel_parameter, driver_.function_parameter}) {
        std::size_t offset = 0;
        std::size_t size = 0;
        while (ask != nullptr && launch.arguments != nullptr &&
               ask(launch.function, index, &offset, &size) == 0) {
          take_words(launch.arguments[index++], size);
        }
        if (index > 0) break;
      }
    }
    is_known_ = is_known_ && index > 0;
  }

  void take_words(const void* from, std::size_t bytes) {
    const std::size_t earlier = words_.size();
    words_.resize(earlier + bytes / 8);
    if (bytes >= 8) std::memcpy(&words_[earlier], from, bytes / 8 * 8);
  }

  const Run& run_;
  const CudaDriver driver_;
  void* subscriber_ = nullptr;
  int (*unsubscribe_)(void*) = nullptr;
  std::atomic<bool> has_waited_{false};
  std::atomic<bool> has_launched_graph_{false};

  std::mutex mutex_;
  const Thread* launcher_ = nullptr;
  std::vector<std::uintptr_t> words_;
  bool has_copied_functor_ = false;
  bool is_known_ = true;
  bool is_lambda_ = false;
};

}  // namespace kp::check
