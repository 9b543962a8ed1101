// Turns allocation callbacks into ledger entries and well-formed memory events.
#pragma once

#include <functional>
#include <string_view>

#include "runtime/head/frames.hpp"

namespace kp {

class Allocations {
 public:
  Allocations(RunState& run, Frames& frames) : run_(run), frames_(frames) {}

  void allocate(Thread& thread, const SpaceHandle& handle, const char* label, const void* pointer,
                std::uint64_t bytes);
  void deallocate(Thread& thread, const SpaceHandle& handle, const char* label,
                  const void* pointer);

  /// For a block that was allocated unseen. `is_live` is asked while no other thread can free it.
  /// If it `is_new`, the caller's stack is still that of its allocation.
  void adopt(Thread& thread, std::string_view space_name, const char* label, const void* pointer,
             std::uint64_t bytes, bool is_new, const std::function<bool()>& is_live);
  /// For one that was freed unseen.
  void drop(Thread& thread, std::string_view space_name, const char* label, const Block& block);

 private:
  [[gnu::cold]] void release_older(Thread& thread, MemorySpace& space, const char* label,
                                   const void* pointer);
  Nanoseconds time_if_wanted(Thread& thread, MemorySpace& space) const;
  Site count_site(Thread& thread, const MemorySpace& space, const char* label, std::uint64_t bytes,
                  bool is_new);
  void tell(const MemoryEvent& event) const;
  bool release(Thread& thread, MemorySpace& space, const char* label, const void* pointer,
               bool is_late);

  RunState& run_;
  Frames& frames_;
};

}  // namespace kp
