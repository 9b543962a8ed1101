// By how much the process grows beyond what Kokkos has allocated.
#pragma once

#include <array>

#include "formats/profile/profile.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

class ProcessGrowth {
 public:
  explicit ProcessGrowth(const Run& run) : run_(run) {}

  void add(const MemoryEvent& event);
  /// Takes a reading if one is due, on one thread at a time. A run keeps at most 32.
  void glance(Nanoseconds age);

  Coverage coverage() const;
  /// Empty where it is too little to be worth the room. Needs a pause.
  std::vector<MemoryPoint> points() const;

 private:
  const Run& run_;
  const std::optional<ProcessMemory> at_start_ = process_memory();
  std::atomic<std::uint64_t> live_on_host_{0};
  Nanoseconds due_ = 0;
  Nanoseconds interval_ = 4'000'000;
  std::array<MemoryPoint, 32> points_{};
  std::size_t count_ = 0;
};

}  // namespace kp
