// A relay stands in Kokkos's table for a callback of the program, and gives each event to both.
#pragma once

#include "runtime/head/callback_table.hpp"
#include "runtime/kokkos/kind.hpp"

namespace kp {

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

/// The relay that stands for `theirs` for the rest of the process, so that the program may save
/// it, call it and put it back as it would its own. 0 if that slot has none left. One caller at a
/// time.
std::uintptr_t relay_for(Slot slot, std::uintptr_t theirs);
bool is_relay(Slot slot, std::uintptr_t entry);

/// Kokkos would have fenced before the program's callbacks, had we not declined that.
void relay_fences_with(FenceFunction fence);

/// Where our exports send an event while the table is watched: relays that stand for nothing.
extern const Callbacks kBareRelays;
/// Whether an export was called by its relay or a foreign tool, and not by Kokkos or the program.
bool is_called_from_within(KindSet kinds);

}  // namespace kp
