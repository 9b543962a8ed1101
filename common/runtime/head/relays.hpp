// A relay stands in Kokkos's table for a callback of the program, and gives each event to both.
#pragma once

#include "runtime/kokkos/callback_slots.hpp"

namespace kp {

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
