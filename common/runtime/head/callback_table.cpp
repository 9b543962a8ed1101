#include "runtime/head/callback_table.hpp"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/base/own_memory.hpp"
#include "runtime/base/system.hpp"

namespace kp {
namespace {

constexpr std::ptrdiff_t kWordBytes = sizeof(std::uintptr_t);
/// Of Kokkos's EventSet, which is padded so that later releases keep it.
constexpr std::ptrdiff_t kTableBytes = 275 * kWordBytes;

using Segments = std::vector<std::pair<std::uintptr_t, std::uintptr_t>>;

template <class Visit>
void with_binary_at(std::uintptr_t address, Visit visit) {
  for_each_loaded_object([&](const dl_phdr_info& binary) {
    const auto holds_it = [&](const auto& segment) {
      return segment.p_type == PT_LOAD &&
             address - (binary.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    };
    if (std::any_of(binary.dlpi_phdr, binary.dlpi_phdr + binary.dlpi_phnum, holds_it))
      visit(binary);
  });
}

/// The variables that start as zeros, as the table does. No constant is among them.
Segments zeroed_variables_of(const dl_phdr_info& binary) {
  Segments found;
  std::for_each(binary.dlpi_phdr, binary.dlpi_phdr + binary.dlpi_phnum, [&](const auto& segment) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) return;
    const std::uintptr_t start = binary.dlpi_addr + segment.p_vaddr;
    const std::uintptr_t mask = ~std::uintptr_t{kWordBytes - 1};
    found.emplace_back((start + segment.p_filesz + kWordBytes - 1) & mask,
                       (start + segment.p_memsz) & mask);
  });
  return found;
}

/// Every release sends these, and the single library starts a run from no other of them.
bool is_whole(const Addresses& places) {
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    const auto it = static_cast<Slot>(slot);
    if (places[slot] == 0 && it != Slot::begin_single && it != Slot::end_single &&
        it != Slot::init_library && it != Slot::declare_metadata)
      return false;
  }
  return true;
}

}  // namespace

// A backup lies a whole table away, so it is not within reach.
Addresses CallbackTable::places_round(std::uintptr_t anchor, const Addresses& ours) const {
  constexpr std::uintptr_t kReach = 64 * kWordBytes;
  Addresses places{};
  for (std::uintptr_t place = std::max(anchor - kReach, start_);
       place < std::min(anchor + kReach, end_); place += kWordBytes) {
    const auto* found = std::find(ours.begin(), ours.end(), word_at(place));
    if (found == ours.end()) continue;
    if (std::exchange(places[static_cast<std::size_t>(found - ours.begin())], place) != 0)
      return {};
  }
  return places;
}

bool CallbackTable::find(const void* code_of_kokkos, const Addresses& ours) {
  Segments segments;
  with_binary_at(reinterpret_cast<std::uintptr_t>(code_of_kokkos),
                 [&](const dl_phdr_info& binary) { segments = zeroed_variables_of(binary); });
  const std::uintptr_t anchor = ours[index_of(Slot::allocate_data)];
  std::vector<CallbackTable> tables;
  for (const auto& segment : segments) {
    CallbackTable table;
    std::tie(table.start_, table.end_) = segment;
    for_each_resident_part(table.start_, table.end_, [&](std::uintptr_t from, std::uintptr_t to) {
      for (; from < to; from += kWordBytes) {
        if (word_at(from) != anchor) continue;
        table.places_ = table.places_round(from, ours);
        if (is_whole(table.places_)) tables.push_back(table);
      }
      return true;
    });
  }
  if (tables.size() == 1) *this = tables[0];
  return tables.size() == 1;
}

bool CallbackTable::replace(std::size_t slot, std::uintptr_t seen, std::uintptr_t entry) const {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return __atomic_compare_exchange_n(reinterpret_cast<std::uintptr_t*>(places_[slot]), &seen, entry,
                                     false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

bool CallbackTable::is_backup_at(std::ptrdiff_t distance, std::size_t slot,
                                 std::uintptr_t entry) const {
  const std::uintptr_t place = places_[slot] + static_cast<std::uintptr_t>(distance);
  return place >= start_ && place < end_ && word_at(place) == entry;
}

// Kokkos defines three tables in a row, which compilers order and align as they like.
bool CallbackTable::backup_has(std::size_t slot, std::uintptr_t entry, bool tries_every_place) {
  if (const std::ptrdiff_t known = __atomic_load_n(&to_backup_, __ATOMIC_RELAXED); known != 0)
    return is_backup_at(known, slot, entry);
  const auto is_at = [&](std::ptrdiff_t distance) {
    if (!is_backup_at(distance, slot, entry)) distance = -distance;
    if (!is_backup_at(distance, slot, entry)) return false;
    __atomic_store_n(&to_backup_, distance, __ATOMIC_RELAXED);
    return true;
  };
  for (const std::ptrdiff_t padding : {0, 8, 40}) {
    if (is_at(kTableBytes + padding) || is_at(2 * (kTableBytes + padding))) return true;
  }
  for (std::ptrdiff_t distance = kTableBytes; tries_every_place && distance < 5 * kTableBytes / 2;
       distance += kWordBytes) {
    if (is_at(distance)) return true;
  }
  return false;
}

void CallbackTable::while_loaded(const std::function<void()>& action) const {
  with_binary_at(start_, [&](const dl_phdr_info& binary) {
    const Segments segments = zeroed_variables_of(binary);
    if (std::count(segments.begin(), segments.end(), std::pair(start_, end_)) != 0) action();
  });
}

}  // namespace kp
