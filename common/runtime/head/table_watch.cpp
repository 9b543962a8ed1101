#include "runtime/head/table_watch.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/head/callback_table.hpp"
#include "runtime/head/entry.hpp"
#include "runtime/head/ledger_repair.hpp"
#include "runtime/head/relays.hpp"
#include "runtime/tool/common_services.hpp"

namespace kp {
namespace {

/// Programs set their callbacks early, and one that has paused will again. So this many events are
/// watched after the start and after each gap.
constexpr std::int64_t kWatchedEvents = 4096;

/// Kokkos calls it only as it starts, so its entry is free to tell one pause from the next.
constexpr std::size_t kMarkedSlot = index_of(Slot::request_tool_settings);

void other_mark(std::uint32_t count, ToolSettings* settings) {
  own_callbacks().request_tool_settings(count, settings);
}

class TableWatch {
 public:
  TableWatch(Session& of_session, const CallbackTable& table) : session(of_session), table_(table) {
    for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
      if (table.has(slot) && (kinds_of(static_cast<Slot>(slot)) != 0 || slot == kMarkedSlot))
        slots_.push_back(slot);
      expected_[slot] = exports_[slot];
    }
    session.run.services.offer<EventGaps>(gaps_);
    watch_all(true);
  }

  void at_event(Slot event, const void* freed) {
    if (is_within_the_tools()) return;
    const std::int64_t left = events_left_.load(std::memory_order_relaxed);
    events_left_.store(left - 1, std::memory_order_relaxed);
    // The backup is sought everywhere at ever longer intervals.
    const auto count = static_cast<std::uint64_t>(kWatchedEvents - left);
    look((count & (count - 1)) == 0);
    // A View that is about to be freed is fenced, and looks freed already.
    if (gaps_.is_ledger_behind && kinds_of(event) != kFences) {
      freed_in_doubt_ = freed;
      repair_ledger(freed, false);
    }
    if (left > 0 || !watches_all_ || gaps_.is_urgent || gaps_.is_ledger_behind) return;
    const std::lock_guard lock(mutex_);
    if (events_left_ <= 0) watch_all(false);
  }

  void look(bool is_thorough) {
    if (has_changed() || table_.backup_has(kMarkedSlot, expected_[kMarkedSlot], is_thorough)) {
      const std::lock_guard lock(mutex_);
      note_gap(mend_table(std::nullopt));
    }
    latest_look_.store(now(), std::memory_order_relaxed);
  }

  bool excuses(const void* block) {
    look(true);
    if (gaps_.is_ledger_behind || freed_in_doubt_.exchange(nullptr) == block) return true;
    const bool had_gap = gaps_.was_paused || (gaps_.interrupted & kMemory) != 0;
    if (had_gap) gaps_.has_unproven_blocks = true;
    return had_gap;
  }

  void before(Occasion occasion) {
    const bool is_the_end = occasion == Occasion::finalize || occasion == Occasion::exit;
    if ((!is_the_end && occasion != Occasion::checkpoint) || is_within_the_tools()) return;
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
      KindSet gap = 0;
      // No lock may be awaited in there: its holder could be unwinding, and need the loader's.
      table_.while_loaded([&] {
        table_.backup_has(kMarkedSlot, expected_[kMarkedSlot], true);
        gap = mend_table(occasion);
      });
      note_gap(gap);
    }
    if (is_the_end && gaps_.is_ledger_behind) repair_ledger(nullptr, true);
    const std::unique_lock lock(repairing_, std::try_to_lock);
    if (is_the_end && lock && ledger_.holds_unproven_blocks()) gaps_.has_unproven_blocks = true;
  }

  std::uintptr_t entry(Slot slot) const { return table_.entry(index_of(slot)); }

  void stop() {
    gaps_.is_watched = false;
    const std::lock_guard lock(mutex_);
    watch_all(false);
  }
  bool is_on() const {
    return gaps_.is_watched && &session == g_session &&
           (session.is_running() || session.is_waiting());
  }

  Session& session;

 private:
  /// The caller may then hold any of their locks.
  bool is_within_the_tools() const {
    const Thread* caller = session.run.threads.caller();
    return caller != nullptr && (caller->is_inside() || caller->fencing);
  }

  void watch_all(bool all) {
    watches_all_ = all;
    g_wanted.set_relayed(all ? kEverything | kWhileRunning : with_relays_);
  }

  bool has_changed() const {
    std::uintptr_t difference = 0;
    for (const std::size_t slot : slots_)
      difference |= table_.entry(slot) ^ expected_[slot].load(std::memory_order_relaxed);
    return difference != 0;
  }

  void note_gap(KindSet kinds) {
    if (kinds == 0) return;
    if (session.is_running() && (kinds & session.run.chain.events() & kMemory) != 0) {
      ledger_.note_gap();
      gaps_.is_ledger_behind = true;
    }
    events_left_ = kWatchedEvents;
    watch_all(true);
  }

  /// Returns the kinds of which something may be amiss. `occasion` is empty at an event.
  KindSet mend_table(std::optional<Occasion> occasion) {
    const auto is_null = [&](std::size_t slot) { return table_.entry(slot) == 0; };
    const bool is_paused = std::all_of(slots_.begin(), slots_.end(), is_null);
    const bool was_paused = table_.backup_has(kMarkedSlot, expected_[kMarkedSlot], false);
    // Kokkos empties the table as it finalizes, and here we were not in it.
    if (is_paused && !was_paused && occasion == Occasion::exit) {
      gaps_.lost = kEverything & ~kCalls;
      return kMemory;
    }
    if (is_paused || was_paused) gaps_.was_paused = true;
    if (is_paused) return kMemory;

    KindSet replaced = 0;
    KindSet kept = 0;
    for (const std::size_t slot : slots_) {
      if (slot != kMarkedSlot)
        (mend_slot(slot) ? replaced : kept) |= kinds_of(static_cast<Slot>(slot));
    }
    mark_table();
    const KindSet gap = replaced | (was_paused ? kMemory : 0);
    if (replaced == 0) return gap;
    gaps_.interrupted |= replaced & kEverything;
    gaps_.interrupted_time += now() - latest_look_;
    if (kept == 0 && occasion)
      gaps_.lost |= replaced & kEverything;  // No event could end this gap.
    if ((replaced & kRegions) != 0) session.frames.may_have_missed_pushes = true;
    return gap;
  }

  /// Returns whether the entry was not ours.
  bool mend_slot(std::size_t index) {
    const auto slot = static_cast<Slot>(index);
    const std::uintptr_t seen = table_.entry(index);
    if (seen == expected_[index]) return false;
    expected_[index] = seen;
    if (seen == exports_[index] || is_relay(slot, seen)) return false;
    const std::uintptr_t entry = seen == 0 ? exports_[index] : relay_for(slot, seen);
    if (entry == 0) {
      gaps_.lost |= kinds_of(slot) & kEverything;
      return true;
    }
    // From now on the exports must know whether a relay has counted the event.
    if (seen != 0) with_relays_ |= kinds_of(slot);
    watch_all(true);
    table_.replace(index, seen, entry);
    expected_[index] = entry;
    return true;
  }

  /// Makes the table differ from the backup, so that the next pause shows.
  void mark_table() {
    const std::uintptr_t own = exports_[kMarkedSlot];
    const std::uintptr_t mark = table_.backup_has(kMarkedSlot, own, false)
                                    ? reinterpret_cast<std::uintptr_t>(other_mark)
                                    : own;
    if (const std::uintptr_t seen = table_.entry(kMarkedSlot); seen != mark)
      table_.replace(kMarkedSlot, seen, mark);
    expected_[kMarkedSlot] = mark;
  }

  void repair_ledger(const void* freed, bool is_last) {
    const std::unique_lock lock(repairing_, std::try_to_lock);
    if (!lock || !(is_last || ledger_.is_affordable(gaps_.is_urgent))) return;
    const Visit visit(session.run.threads);
    if (visit.thread() == nullptr) return;
    gaps_.is_ledger_behind = false;
    if (!ledger_.run(*visit.thread(), freed)) gaps_.lost |= kMemory;
  }

  CallbackTable table_;
  const Addresses exports_ = addresses_of(own_callbacks());
  std::vector<std::size_t> slots_;
  std::array<std::atomic<std::uintptr_t>, kSlotCount> expected_{};
  std::atomic<std::int64_t> events_left_{kWatchedEvents};
  std::atomic<bool> watches_all_{false};
  KindSet with_relays_ = 0;
  std::atomic<Nanoseconds> latest_look_{now()};
  std::atomic<const void*> freed_in_doubt_{nullptr};
  std::mutex mutex_;
  std::mutex repairing_;
  EventGaps gaps_;
  LedgerRepair ledger_{session.run, session.allocations};
};

std::atomic<TableWatch*> g_watch{nullptr};

template <class Action>
void with_watch(Action action) {
  TableWatch* watch = g_watch;
  if (watch != nullptr && watch->is_on()) guarded([&] { action(*watch); });
}

}  // namespace

void begin_to_watch_table(Session& session, FenceFunction fence) {
  // With a second Kokkos in the process, the first may be closed at any time.
  if (TableWatch* earlier = g_watch; earlier != nullptr && &earlier->session == &session)
    return earlier->stop();
  CallbackTable table;
  if (!table.find(reinterpret_cast<const void*>(fence), addresses_of(own_callbacks()))) return;
  relay_fences_with(fence);
  g_watch = new TableWatch(session, table);
}

std::uintptr_t watch_table(Slot event, const void* freed) {
  std::uintptr_t entry = 0;
  with_watch([&](TableWatch& watch) {
    entry = watch.entry(event);
    watch.at_event(event, freed);
  });
  return entry;
}

void glance_at_table() {
  with_watch([](TableWatch& watch) { watch.look(false); });
}

bool gap_explains(const void* block) {
  bool does = false;
  with_watch([&](TableWatch& watch) { does = watch.excuses(block); });
  return does;
}

void watch_table_before(Occasion occasion) {
  with_watch([&](TableWatch& watch) { watch.before(occasion); });
}

}  // namespace kp
