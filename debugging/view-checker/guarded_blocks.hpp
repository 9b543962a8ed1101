// The allocator of libkp_guard_preload.so. It uses no heap.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <utility>

#include "guards.hpp"

namespace kp::check {

class GuardedBlocks {
 public:
  /// Returns the address `lead` bytes before the new block; null if it cannot be guarded. What
  /// surrounds the block in its pages is zero, and so is the place of its header.
  void* add(std::uint64_t bytes, std::uint64_t lead) {
    if (bytes == 0 || bytes > kZoneBytes / 4) return nullptr;
    const std::uint64_t aligned = rounded_up(bytes, kBlockAlignment);
    const std::uint64_t mapped = rounded_up(aligned + kLeadBytes, getpagesize());
    const int saved = errno;
    lock();
    const bool is_wanted = has_time_for(mapped, aligned);
    std::uintptr_t start = is_wanted ? take_spare(mapped) : 0;
    if (start == 0 && is_wanted && has_slot()) start = map(mapped);
    const std::uintptr_t pointer = start != 0 ? start + mapped - aligned - lead : 0;
    if (start != 0) enter({pointer, start, mapped});
    unlock();
    errno = saved;
    return pointer_to(pointer);
  }

  /// False unless `add` has returned this address.
  bool remove(std::uintptr_t pointer) {
    const int saved = errno;
    lock();
    const Block block = pointer % kLeadBytes == 0 ? take(pointer) : Block{};
    if (block.pointer != 0) count_free(block);
    const bool is_spare = block.pointer != 0 && keep_spare(block);
    unlock();
    if (block.pointer != 0 && !is_spare) munmap(pointer_to(block.start), block.bytes);
    errno = saved;
    return block.pointer != 0;
  }

  /// Whether the address is in that part of the zone which has been handed out.
  bool has_used(std::uintptr_t address) const {
    return is_in_zone(address) && address < used_until_;
  }

  void unlock() { is_locked_.store(false, std::memory_order_release); }

 private:
  static constexpr std::uint8_t kManyFrees = 32;

  /// Links are slots counted from 1, with 0 for none.
  struct Block {
    std::uintptr_t pointer;
    std::uintptr_t start;
    std::uint64_t bytes;
    std::uint32_t next = 0;
  };

  void lock() {
    while (is_locked_.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  std::uint32_t& bucket_of(std::uintptr_t pointer) {
    return buckets_[(pointer >> 12U) % buckets_.size()];
  }

  std::uint8_t& frees_of(std::uint64_t aligned_bytes) {
    return frees_[aligned_bytes / kBlockAlignment % frees_.size()];
  }
  void count_free(const Block& block) {
    std::uint8_t& frees =
        frees_of(rounded_down(block.start + block.bytes - block.pointer, kBlockAlignment));
    if (frees < kManyFrees) ++frees;
  }
  /// A mapping costs more than a small kernel. So of the small blocks that a program makes and
  /// frees over and over, only so many in a second get one.
  bool has_time_for(std::uint64_t mapped, std::uint64_t aligned) {
    constexpr std::uint64_t kFreeRepeats = 4096;
    constexpr std::uint64_t kRepeatsInMillisecond = 4;
    if (mapped > guard_bytes(0) || frees_of(aligned) < kManyFrees) return true;
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const auto milliseconds =
        static_cast<std::uint64_t>(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
    if (repeats_ == 0) first_repeat_ = milliseconds;
    if (repeats_ >= kFreeRepeats + (milliseconds - first_repeat_) * kRepeatsInMillisecond)
      return false;
    ++repeats_;
    return true;
  }

  bool has_slot() const { return first_free_ != 0 || slots_used_ < kMostGuardedBlocks; }
  void enter(Block block) {
    const std::uint32_t link = first_free_ != 0 ? first_free_ : ++slots_used_;
    first_free_ = blocks_[link - 1].next;
    block.next = std::exchange(bucket_of(block.pointer), link);
    blocks_[link - 1] = block;
  }
  /// One with no pointer if there is none.
  Block take(std::uintptr_t pointer) {
    std::uint32_t* link = &bucket_of(pointer);
    while (*link != 0 && blocks_[*link - 1].pointer != pointer) link = &blocks_[*link - 1].next;
    if (*link == 0) return {};
    const std::uint32_t own = std::exchange(*link, blocks_[*link - 1].next);
    return std::exchange(blocks_[own - 1], {0, 0, 0, std::exchange(first_free_, own)});
  }

  /// New pages cost a program that makes a View in each step several times its own work. So a freed
  /// block's pages move on to new addresses, and wait there as a block with an odd pointer.
  bool keep_spare(const Block& freed) {
    constexpr std::uint64_t kSmallest = 16U << 10U;
    constexpr std::uint64_t kMostSpareBytes = 256U << 20U;
    if (freed.bytes < kSmallest || freed.bytes > kLargestReused) return false;
    while (spare_count_ == spares_.size() || spare_bytes_ + freed.bytes > kMostSpareBytes) {
      const Block oldest = drop_spare(0);
      munmap(pointer_to(oldest.start), oldest.bytes);
    }
    const std::uintptr_t start = map(freed.bytes);
    if (start == 0) return false;
    if (mremap(pointer_to(freed.start), freed.bytes, freed.bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
               pointer_to(start)) == MAP_FAILED) {
      munmap(pointer_to(start), freed.bytes);
      return false;
    }
    mprotect(pointer_to(start), freed.bytes, PROT_READ | PROT_WRITE);  // Whatever the program left.
    enter(spares_[spare_count_++] = {start + 1, start, freed.bytes});
    spare_bytes_ += freed.bytes;
    return true;
  }

  Block drop_spare(std::size_t index) {
    const Block spare = take(spares_[index].pointer);
    std::copy(spares_.begin() + index + 1, spares_.begin() + spare_count_, spares_.begin() + index);
    --spare_count_;
    spare_bytes_ -= spare.bytes;
    return spare;
  }

  /// Returns the start of the smallest that will do, cut to size; or 0.
  std::uintptr_t take_spare(std::uint64_t bytes) {
    std::size_t best = spare_count_;
    for (std::size_t index = 0; index < spare_count_; ++index) {
      const std::uint64_t has = spares_[index].bytes;
      if (has >= bytes && has <= 2 * bytes && (best == spare_count_ || has <= spares_[best].bytes))
        best = index;
    }
    if (best == spare_count_) return 0;
    const Block spare = drop_spare(best);
    if (spare.bytes > bytes) munmap(pointer_to(spare.start + bytes), spare.bytes - bytes);
    const std::uint64_t page = getpagesize();
    std::memset(pointer_to(spare.start), 0, std::min(bytes, 2 * page));
    std::memset(pointer_to(spare.start + bytes - kBlockAlignment), 0, kBlockAlignment);
    return spare.start;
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
    if (!map_at(start, bytes)) return 0;
    used_until_ = std::max<std::uintptr_t>(used_until_, kZoneStart + used_bytes_);
    return start;
  }

  std::atomic<std::uintptr_t> used_until_{0};
  std::atomic<bool> is_locked_{false};
  std::uint64_t used_bytes_ = 0;    // Of the zone, in this round through it.
  std::uint64_t clear_bytes_ = 0;   // No live block lies between these two.
  std::array<Block, 64> spares_{};  // The oldest first.
  std::size_t spare_count_ = 0;
  std::uint64_t spare_bytes_ = 0;
  std::array<std::uint8_t, 4099> frees_{};  // By size.
  std::uint64_t repeats_ = 0;
  std::uint64_t first_repeat_ = 0;
  std::uint32_t slots_used_ = 0;
  std::uint32_t first_free_ = 0;
  std::array<std::uint32_t, 16381> buckets_{};  // A prime, since blocks lie at even distances.
  std::array<Block, kMostGuardedBlocks> blocks_{};
};

}  // namespace kp::check
