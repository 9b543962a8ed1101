// By how much the process grows beyond what Kokkos has allocated.
#pragma once

#include <mutex>

#include "formats/profile/profile.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

class ProcessGrowth {
 public:
  explicit ProcessGrowth(const Run& run) : run_(run) {}

  void add(const MemoryEvent& event);
  /// Takes a reading if one is due. They come ever more rarely, so that a run has at most 32.
  void glance(Nanoseconds time) {
    if (time >= due_.load(std::memory_order_relaxed)) take_reading(time);
  }

  Coverage coverage() const;
  /// Empty where it is too little to be worth the room.
  std::vector<MemoryPoint> points() const;

 private:
  void take_reading(Nanoseconds time);

  const Run& run_;
  const std::optional<ProcessMemory> at_start_ = process_memory();
  std::atomic<std::uint64_t> live_on_host_{0};
  std::atomic<Nanoseconds> due_{0};

  mutable std::mutex mutex_;  // Guards the rest.
  Nanoseconds interval_ = 4'000'000;
  std::vector<MemoryPoint> points_;
};

}  // namespace kp
