// The allocator of libkp_guard_preload.so. It uses no heap.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "guards.hpp"

namespace kp::check {

class GuardedBlocks {
 public:
  /// Returns the address `lead` bytes before the new block; null if it cannot be guarded.
  void* add(std::uint64_t bytes, std::uint64_t lead, std::atomic<std::uintptr_t>& used_until) {
    if (bytes == 0 || bytes > kZoneBytes / 4) return nullptr;
    const std::uint64_t aligned = rounded_up(bytes, kBlockAlignment);
    const std::uint64_t mapped = rounded_up(aligned + kLeadBytes, getpagesize());
    const int saved = errno;
    lock();
    const std::uintptr_t start =
        first_free_ != 0 || slots_used_ < kMostGuardedBlocks ? map(mapped) : 0;
    const std::uintptr_t pointer = start != 0 ? start + mapped - aligned - lead : 0;
    if (start != 0) {
      const std::uint32_t link = first_free_ != 0 ? first_free_ : ++slots_used_;
      first_free_ = blocks_[link - 1].next;
      blocks_[link - 1] = {pointer, start, mapped, std::exchange(bucket_of(pointer), link)};
      used_until = std::max<std::uintptr_t>(used_until, kZoneStart + used_bytes_);
    }
    unlock();
    errno = saved;
    return pointer_to(pointer);
  }

  /// False unless `add` has returned this address.
  bool remove(std::uintptr_t pointer) {
    lock();
    std::uint32_t* link = &bucket_of(pointer);
    while (*link != 0 && blocks_[*link - 1].pointer != pointer) link = &blocks_[*link - 1].next;
    const Block found = *link != 0 ? blocks_[*link - 1] : Block{};
    if (const std::uint32_t number = *link; number != 0) {
      *link = found.next;
      blocks_[number - 1] = {0, 0, 0, std::exchange(first_free_, number)};
    }
    unlock();
    return found.pointer != 0 && munmap(pointer_to(found.start), found.bytes) == 0;
  }

  void unlock() { is_locked_.store(false, std::memory_order_release); }

 private:
  /// Links are slots counted from 1, with 0 for none.
  struct Block {
    std::uintptr_t pointer;
    std::uintptr_t start;
    std::uint64_t bytes;
    std::uint32_t next;
  };

  void lock() {
    while (is_locked_.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  std::uint32_t& bucket_of(std::uintptr_t pointer) {
    return buckets_[(pointer >> 12U) % buckets_.size()];
  }

  /// Moves `used_bytes_` past the live blocks that lie within the next `bytes`.
  void step_over_live_blocks(std::uint64_t bytes) {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      if (used_bytes_ + bytes > kZoneBytes) used_bytes_ = 0;
      clear_bytes_ = kZoneBytes;
      for (std::uint32_t slot = 0; slot < slots_used_; ++slot) {
        const Block& block = blocks_[slot];
        if (block.pointer == 0) continue;
        const std::uint64_t guard = rounded_up(guard_bytes(block.bytes), getpagesize());
        const std::uint64_t from = block.start - guard - kZoneStart;
        const std::uint64_t to = from + block.bytes + 2 * guard;
        if (to <= used_bytes_) continue;
        clear_bytes_ = std::min(clear_bytes_, from);
        if (from >= used_bytes_ + bytes) continue;
        used_bytes_ = to;
        has_moved = true;
      }
      if (used_bytes_ + bytes > kZoneBytes) return;
    }
  }

  /// Returns 0 if the system refuses.
  std::uintptr_t map(std::uint64_t bytes) {
    const std::uint64_t guard = rounded_up(guard_bytes(bytes), getpagesize());
    const std::uint64_t whole = bytes + 2 * guard;
    if (used_bytes_ + whole > clear_bytes_) step_over_live_blocks(whole);
    if (used_bytes_ + whole > clear_bytes_) return 0;
    const std::uintptr_t start =
        kZoneStart + std::exchange(used_bytes_, used_bytes_ + whole) + guard;
    return map_at(start, bytes) ? start : 0;
  }

  std::atomic<bool> is_locked_{false};
  std::uint64_t used_bytes_ = 0;   // Of the zone, in this round through it.
  std::uint64_t clear_bytes_ = 0;  // No live block lies between these two.
  std::uint32_t slots_used_ = 0;
  std::uint32_t first_free_ = 0;
  std::array<std::uint32_t, 16381> buckets_{};  // A prime, since blocks lie at even distances.
  std::array<Block, kMostGuardedBlocks> blocks_{};
};

}  // namespace kp::check
