// Kokkos's own table of callbacks, which is found by our addresses in it and needs no symbol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "runtime/kokkos/callback_slots.hpp"

namespace kp {

class CallbackTable {
 public:
  /// Searches the binary that holds `code_of_kokkos`. False unless just one table there holds
  /// `ours`.
  bool find(const void* code_of_kokkos, const Addresses& ours);

  /// False for a callback that this release lacks.
  bool has(std::size_t slot) const { return places_[slot] != 0; }
  std::uintptr_t entry(std::size_t slot) const { return has(slot) ? word_at(places_[slot]) : 0; }
  /// Does nothing if the program has changed the entry meanwhile.
  bool replace(std::size_t slot, std::uintptr_t seen, std::uintptr_t entry) const;

  /// Whether the table into which `pause_tools` copies this one now has the same `entry` in `slot`.
  /// Until the first pause its place is unknown, and only the likely ones are tried.
  bool backup_has(std::size_t slot, std::uintptr_t entry, bool tries_every_place);

  /// Runs `action` unless the binary has been closed, and keeps it open meanwhile.
  void while_loaded(const std::function<void()>& action) const;

 private:
  __attribute__((no_sanitize("address", "thread"))) static std::uintptr_t word_at(
      std::uintptr_t place) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return *reinterpret_cast<const volatile std::uintptr_t*>(place);
  }
  Addresses places_round(std::uintptr_t anchor, const Addresses& ours) const;
  bool is_backup_at(std::ptrdiff_t distance, std::size_t slot, std::uintptr_t entry) const;

  Addresses places_{};
  std::uintptr_t start_ = 0;  // Of the segment.
  std::uintptr_t end_ = 0;
  std::ptrdiff_t to_backup_ = 0;  // Accessed atomically; std::atomic could not be copied.
};

}  // namespace kp
