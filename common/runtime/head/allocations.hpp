// Turns allocation callbacks into ledger entries and well-formed memory events.
#pragma once

#include "runtime/head/frames.hpp"

namespace kp {

class Allocations {
 public:
  Allocations(RunState& run, Frames& frames) : run_(run), frames_(frames) {}

  void allocate(Thread& thread, const SpaceHandle& handle, const char* label, const void* pointer,
                std::uint64_t bytes);
  void deallocate(Thread& thread, const SpaceHandle& handle, const char* label,
                  const void* pointer);

 private:
  Nanoseconds time_if_wanted(Thread& thread, MemorySpace& space) const;
  void tell(const MemoryEvent& event) const;
  bool release(Thread& thread, MemorySpace& space, const char* label, const void* pointer);

  RunState& run_;
  Frames& frames_;
};

}  // namespace kp
