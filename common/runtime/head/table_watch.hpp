// Keeps the tools in Kokkos's table of callbacks, and mends what they missed while they were not.
//
// The table is compared at each event after the start, after each gap and under `kp check`.
// Otherwise that is done at each new path, at about every thousandth event, and before each report.
#pragma once

#include "runtime/kokkos/callback_slots.hpp"
#include "runtime/kokkos/timing.hpp"

namespace kp {

class Session;

/// `fence` is Kokkos's own function, so it shows which binary holds the table.
void begin_to_watch_table(Session& session, FenceFunction fence);

/// Before an event, while the table is watched at each. `freed` is the block of a deallocation.
/// Returns the event's entry as it was in the table, or 0.
std::uintptr_t watch_table(Slot event, const void* freed);

/// Now and then at other times. If it finds a gap, the next events are watched.
void glance_at_table();

/// Whether missed events are why the ledger lacks `block`, or still has it. Hold no space's lock.
bool gap_explains(const void* block);

/// Before a report, on any thread.
void watch_table_before(Occasion occasion);

}  // namespace kp
