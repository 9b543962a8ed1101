// What libkp_guard_preload.so and the checker know of each other. That library gives each block of
// Kokkos's a mapping of its own, with no other near it, at addresses that it does not use again for
// a long time. So an access beside a block, or after its free, finds no memory and faults.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace kp::check {

/// Linux puts programs and their heaps below this range, and other mappings above it.
inline constexpr std::uintptr_t kZoneStart = 0x6800ULL << 32U;
inline constexpr std::uintptr_t kZoneBytes = 0x0700ULL << 32U;
constexpr bool is_in_zone(std::uintptr_t address) { return address - kZoneStart < kZoneBytes; }

/// A quarter of the mappings that Linux allows a process by default.
inline constexpr std::size_t kMostGuardedBlocks = 16384;
/// The pages of a larger block go back to the system when it is freed, as with `malloc`.
inline constexpr std::uint64_t kLargestReused = 32U << 20U;
/// The room for a canary that each further block gets after its end.
inline constexpr std::uint64_t kCanaryBytes = 64;

/// How far the empty addresses reach on each side of a block.
constexpr std::uint64_t guard_bytes(std::uint64_t block_bytes) {
  return std::clamp<std::uint64_t>(block_bytes, 256U << 10U, 1U << 30U);
}

/// A block ends as near its mapping's end as Kokkos's alignment allows. Before it there is room
/// for the pointer that Kokkos 3 keeps there.
inline constexpr std::uint64_t kBlockAlignment = 64;
inline constexpr std::uint64_t kLeadBytes = 16;
/// What Kokkos 3 asks of `malloc` besides the block, so as to align it.
inline constexpr std::uint64_t kAligningBytes = kBlockAlignment + 8;

constexpr std::uint64_t rounded_down(std::uint64_t value, std::uint64_t unit) {
  return value / unit * unit;
}
constexpr std::uint64_t rounded_up(std::uint64_t value, std::uint64_t unit) {
  return rounded_down(value + unit - 1, unit);
}

template <class T = void>
T* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// False if any of those addresses is in use.
inline bool map_at(std::uintptr_t start, std::uint64_t bytes) {
  void* const got =
      mmap(pointer_to(start), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (got != MAP_FAILED && got != pointer_to(start)) munmap(got, bytes);
  return got == pointer_to(start);
}

/// Hears of the program's calls, on its threads and outside any event.
class GuardListener {
 public:
  /// The address is in a guarded block, and is not what its allocation returned.
  virtual void wrong_free(std::uintptr_t address) = 0;
  /// These pages are about to become unreadable or read-only.
  virtual void protecting(std::uintptr_t start, std::uint64_t bytes) = 0;

 protected:
  ~GuardListener() = default;
};

struct GuardHooks {
  /// The `malloc` that the program would have reached.
  void* (*next_malloc)();
  /// If one of the thread's latest calls of `malloc` asked for `bytes` and gave this block, later
  /// calls from the same place are guarded.
  void (*learn_caller)(std::uintptr_t block, std::uint64_t bytes);
  /// Whether the address is in a block or its guards, or once was.
  bool (*has_used)(std::uintptr_t address);
  /// A protection key that all threads may use, since it is older than they are; or -1.
  int key;

  std::atomic<GuardListener*> listener;
  std::atomic<bool> is_guarding;
  /// What the heap held before differs between runs, and programs copy it into Views unawares.
  std::atomic<bool> clears_new_memory;
  /// The code of Kokkos 3's allocator.
  std::atomic<std::uintptr_t> caller_start;
  std::atomic<std::uintptr_t> caller_bytes;
};

inline constexpr const char* kGuardSymbol = "kp_guard_hooks_v1";

}  // namespace kp::check
