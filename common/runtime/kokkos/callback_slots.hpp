// Which callback is which.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/kokkos/kind.hpp"
#include "runtime/kokkos/kp_callbacks.hpp"

namespace kp {

/// Our callbacks in our own order; Kokkos's differs from release to release.
// NOLINTNEXTLINE(bugprone-macro-parentheses): this is an enumerator.
#define KP_SLOT(name, field, parameters, arguments) name,
enum class Slot : std::uint8_t { KP_CALLBACKS(KP_SLOT) };
#undef KP_SLOT
inline constexpr std::size_t kSlotCount = sizeof(Callbacks) / sizeof(void*);
constexpr std::size_t index_of(Slot slot) { return static_cast<std::size_t>(slot); }

using Addresses = std::array<std::uintptr_t, kSlotCount>;
inline Addresses addresses_of(const Callbacks& callbacks) {
  Addresses addresses{};
  std::memcpy(addresses.data(), &callbacks, sizeof(addresses));
  return addresses;
}

/// The kind of event that a callback belongs to: `root` for the end of the run and for metadata,
/// and none for those that only start it.
constexpr KindSet kinds_of(Slot slot) {
  if (slot == Slot::finalize_library || slot == Slot::declare_metadata) return bit(Kind::root);
  if (slot < Slot::begin_parallel_for) return 0;
  if (slot <= Slot::end_parallel_for) return bit(Kind::parallel_for);
  if (slot <= Slot::end_parallel_reduce) return bit(Kind::parallel_reduce);
  if (slot <= Slot::end_parallel_scan) return bit(Kind::parallel_scan);
  if (slot <= Slot::end_single) return bit(Kind::single);
  if (slot <= Slot::end_fence) return kFences;
  if (slot <= Slot::pop_profile_region) return kRegions;
  if (slot <= Slot::deallocate_data) return kMemory;
  if (slot <= Slot::end_deep_copy) return kCopies;
  if (slot <= Slot::destroy_profile_section) return kSections;
  return slot == Slot::profile_event ? kMarks : kDualViews;
}

/// The begin and end callbacks of a kernel or fence; null for the other kinds.
inline std::pair<BeginCallback, EndCallback> pair_for(const Callbacks& callbacks, Kind kind) {
  switch (kind) {
    case Kind::parallel_for:
      return {callbacks.begin_parallel_for, callbacks.end_parallel_for};
    case Kind::parallel_reduce:
      return {callbacks.begin_parallel_reduce, callbacks.end_parallel_reduce};
    case Kind::parallel_scan:
      return {callbacks.begin_parallel_scan, callbacks.end_parallel_scan};
    case Kind::single:
      return {callbacks.begin_single, callbacks.end_single};
    case Kind::fence:
      return {callbacks.begin_fence, callbacks.end_fence};
    default:
      return {};
  }
}

}  // namespace kp
