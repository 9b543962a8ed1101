// Notices a peak of memory that lasts only from making a View until freeing the one it replaces.
#pragma once

#include <map>

#include "runtime/kokkos/names.hpp"
#include "runtime/tool/per_thread.hpp"

namespace kp {

class ReplacedViews {
 public:
  explicit ReplacedViews(const Run& run) : holds_(run) {}

  /// The events must come one at a time.
  void add(const MemoryEvent& event) {
    constexpr std::uint64_t kLeastBytes = 1U << 20U;
    const Usage& usage = event.space->usage;
    if (event.bytes < kLeastBytes || event.is_late) return;
    if (!event.is_free) {
      const bool is_peak = usage.peak_block.serial == event.space->family.serial;
      watched_.store(is_peak ? event.thread : nullptr, std::memory_order_relaxed);
      holds_.of(*event.thread).set(*event.thread, is_peak);
    } else if (watched_.load(std::memory_order_relaxed) == event.thread &&
               event.pointer != usage.peak_block.pointer &&
               usage.peak_block.serial == event.space->family.serial &&
               usage.peak_block.site.path->label() == event.label) {
      replaced_[event.space] = {usage.peak_block.serial, event.bytes};
    }
  }

  /// Any work in between may have needed both, as `resize` does.
  void add(const Frame& ended) {
    const auto is_watched = [&] {
      return watched_.load(std::memory_order_relaxed) == ended.thread;
    };
    if (!KP_RARELY(ended.thread->must_time())) return;
    if (is_watched() && contains(kKernels | kCopies | kCalls, ended.kind()) &&
        !view_of_kernel(ended.label(), "initialization") &&
        !view_of_kernel(ended.label(), "destruction"))
      watched_.store(nullptr, std::memory_order_relaxed);
    holds_.of(*ended.thread).set(*ended.thread, is_watched());
  }

  /// The bytes of the old View, if the space's peak is such a one. Needs a pause.
  std::uint64_t at_peak_of(const MemorySpace& space) const {
    const auto found = replaced_.find(&space);
    const bool is_it =
        found != replaced_.end() && found->second.peak == space.usage.peak_block.serial;
    return is_it ? found->second.bytes : 0;
  }

 private:
  struct Replaced {
    std::uint64_t peak;  // The serial of its block.
    std::uint64_t bytes;
  };

  std::atomic<const Thread*> watched_{nullptr};  // It has just reached a peak.
  PerThread<TimingHold> holds_;                  // No frame of that thread may pass unseen.
  std::map<const MemorySpace*, Replaced> replaced_;
};

}  // namespace kp
