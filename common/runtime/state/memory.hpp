// The ledger of live allocations, kept once for all tools.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/clock.hpp"
#include "runtime/base/growing_list.hpp"
#include "runtime/base/spin_lock.hpp"
#include "runtime/kokkos/kp_callbacks.hpp"
#include "runtime/state/path.hpp"

namespace kp {

class Thread;

/// Where an allocation was made. Both are null unless a tool asked for allocation sites.
struct Site {
  const Thread* thread = nullptr;
  const Path* path = nullptr;
};

struct Block {
  const void* pointer = nullptr;
  std::uint64_t bytes = 0;
  std::uint64_t serial = 0;  ///< The order of allocation.
  Site site;
};

/// Live blocks by address. It measured 0.6 of std::unordered_map's time (own_parts).
class BlockTable {
 public:
  const Block* find(const void* pointer) const;
  void insert(const Block& block);
  std::optional<Block> take(const void* pointer);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Block& block : slots_) {
      if (block.pointer != nullptr) visit(block);
    }
  }

 private:
  std::size_t home_of(const void* pointer) const;
  std::size_t slot_of(const void* pointer) const;

  ShelteredVector<Block> slots_{64};  // Open addressing; a power of two, at most half full.
  std::size_t count_ = 0;
};

/// Live bytes and their peak. What was live at the peak is never copied: it is the live blocks
/// that are no newer than the peak, and those freed since.
struct Usage {
  std::uint64_t live = 0;
  std::uint64_t peak = 0;
  Nanoseconds peak_time = 0;
  Block peak_block;  ///< The allocation that first reached the peak.
  std::vector<Block> freed_since_peak;

  void add(const Block& block, Nanoseconds& time);
  void remove(const Block& block);
};

/// The spaces of one back end (`Cuda`, `CudaUVM`, ...), whose sum has a peak of its own. Any other
/// space is a family by itself.
struct MemoryFamily {
  std::string name;
  SpinLock lock;
  std::uint64_t serial = 0;
  Usage usage;
};

inline SpaceHandle handle_for(std::string_view space) {
  SpaceHandle handle{};
  space.copy(handle.name.data(), handle.name.size() - 1);
  return handle;
}

class MemorySpace : public Sheltered {
 public:
  static constexpr std::size_t kLongestName = sizeof(SpaceHandle) - 1;

  MemorySpace(std::string space_name, std::uint32_t position, MemoryFamily& of_family);

  bool is_named_by(const SpaceHandle& handle) const {
    std::uint64_t start = 0;
    std::memcpy(&start, handle.name.data(), sizeof(start));
    return (start & start_mask_) == start_ &&
           (name.size() < sizeof(start) ||
            std::strncmp(name.c_str(), handle.name.data(), kLongestName) == 0);
  }

  // Both need the family's lock. `time` is read from the clock if it is 0 and needed.
  void add(const void* pointer, std::uint64_t bytes, Site site, Nanoseconds& time);
  std::optional<Block> remove(const void* pointer);

  const std::string name;
  const std::uint32_t index;  ///< In order of first appearance.
  MemoryFamily& family;
  Usage usage;
  BlockTable blocks;
  std::uint64_t unknown_frees = 0;
  bool has_reused_an_address = false;  ///< While that was still in use, as far as we had seen.
  Nanoseconds latest_time = 0;

 private:
  // The name's first eight bytes up to its null, which tell most spaces apart without a call.
  std::uint64_t start_ = 0;
  std::uint64_t start_mask_ = 0;
};

class MemoryLedger {
 public:
  /// Takes no lock for a space seen before.
  MemorySpace& space(const SpaceHandle& handle) {
    MemorySpace* known = find(handle);
    return known != nullptr ? *known : add_space(handle);
  }

  /// Visits the spaces in order of first appearance.
  template <class Visit>
  void for_each(Visit visit) const {
    spaces_.for_each(visit);
  }

  bool has_device_space() const { return has_device_space_.load(std::memory_order_relaxed); }

  /// Of a space or of a family. Needs a pause.
  std::vector<Block> blocks_at_peak(const Usage& usage) const;

 private:
  MemorySpace* find(const SpaceHandle& handle) const {
    return spaces_.find([&](const MemorySpace& known) { return known.is_named_by(handle); });
  }
  MemorySpace& add_space(const SpaceHandle& handle);

  GrowingList<MemorySpace> spaces_;
  std::uint32_t space_count_ = 0;
  std::atomic<bool> has_device_space_{false};
  std::mutex mutex_;
  std::deque<MemoryFamily> families_;
};

}  // namespace kp
