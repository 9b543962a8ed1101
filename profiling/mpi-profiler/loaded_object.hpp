// A loaded program or library, as the loader sees it. This needs nothing but the C library, and
// unlike `dlopen` it runs no constructor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/base/system.hpp"

namespace kp::mpi {

/// A word that the loader fills with a symbol's address.
struct Slot {
  const char* symbol;
  void** place;
  bool is_weak;
  bool is_for_calls;  ///< It may then be filled only at the first one.
};

class LoadedObject {
 public:
  LoadedObject() = default;
  explicit LoadedObject(const dl_phdr_info& info);

  /// One that holds nothing if no object has the address.
  static LoadedObject at(const void* address);
  static std::size_t count() {
    std::size_t all = 0;
    for_each_loaded_object([&](const dl_phdr_info& /*info*/) { ++all; });
    return all;
  }

  const char* path() const { return path_; }
  bool holds(const void* address) const { return segment_at(address, PT_LOAD) != nullptr; }
  /// Whether the C library's start-up code was linked in.
  bool has_start_up_code() const { return value_of(DT_INIT) != 0; }
  /// Whether it is what another object means by a needed library's name.
  bool answers_to(const char* name) const;
  /// What it exports under that name, or null.
  void* definition(const char* symbol) const;
  /// Stores into one of its slots, also where the loader has since made them read-only.
  void fill(const Slot& slot, void* address) const;

  template <class Visit>
  void for_each_needed(Visit visit) const {
    for (const ElfW(Dyn)* it = dynamic_; it != nullptr && it->d_tag != DT_NULL; ++it) {
      if (it->d_tag == DT_NEEDED) visit(names_ + it->d_un.d_val);
    }
  }

  template <class Visit>
  void for_each_slot(Visit visit) const {
    const auto in_table = [&](int table, int size, std::size_t first) {
      const auto* entries = static_cast<const ElfW(Rela)*>(address_of(table));
      const std::size_t count = entries != nullptr ? value_of(size) / sizeof(*entries) : 0;
      for (std::size_t i = first; i < count; ++i) {
        if (ELF64_R_SYM(entries[i].r_info) != 0) visit(slot_of(entries[i], table == DT_JMPREL));
      }
    };
    in_table(DT_RELA, DT_RELASZ, value_of(DT_RELACOUNT));  // Those before have no symbol.
    if (value_of(DT_PLTREL) == DT_RELA) in_table(DT_JMPREL, DT_PLTRELSZ, 0);
  }

 private:
  const ElfW(Phdr) * segment_at(const void* address, std::uint32_t type) const;
  std::uintptr_t value_of(std::int64_t tag) const;
  const void* address_of(std::int64_t tag) const;
  void* in_memory(std::uintptr_t offset) const;
  Slot slot_of(const ElfW(Rela) & entry, bool is_for_calls) const;
  void* definition_at(std::uint32_t index, const char* symbol) const;

  const char* path_ = "";
  std::uintptr_t base_ = 0;
  const ElfW(Phdr) * segments_ = nullptr;
  std::size_t segment_count_ = 0;
  const ElfW(Dyn) * dynamic_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const char* own_name_ = nullptr;
};

}  // namespace kp::mpi
