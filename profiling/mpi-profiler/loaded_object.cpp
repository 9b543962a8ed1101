#include "loaded_object.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <cstring>

namespace kp::mpi {

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : path_(info.dlpi_name),
      base_(info.dlpi_addr),
      segments_(info.dlpi_phdr),
      segment_count_(info.dlpi_phnum) {
  for (std::size_t i = 0; i < segment_count_; ++i) {
    if (segments_[i].p_type == PT_DYNAMIC)
      dynamic_ = static_cast<const ElfW(Dyn)*>(in_memory(segments_[i].p_vaddr));
  }
  symbols_ = static_cast<const ElfW(Sym)*>(address_of(DT_SYMTAB));
  names_ = static_cast<const char*>(address_of(DT_STRTAB));
  if (const std::uintptr_t name = value_of(DT_SONAME); name != 0) own_name_ = names_ + name;
}

LoadedObject LoadedObject::at(const void* address) {
  LoadedObject found;
  for_each_loaded_object([&](const dl_phdr_info& info) {
    LoadedObject bare;
    bare.base_ = info.dlpi_addr;
    bare.segments_ = info.dlpi_phdr;
    bare.segment_count_ = info.dlpi_phnum;
    if (bare.holds(address)) found = LoadedObject(info);
  });
  return found;
}

bool LoadedObject::answers_to(const char* name) const {
  if (own_name_ != nullptr && std::strcmp(own_name_, name) == 0) return true;
  const char* slash = std::strrchr(path_, '/');
  return std::strcmp(path_, name) == 0 || (slash != nullptr && std::strcmp(slash + 1, name) == 0);
}

void* LoadedObject::in_memory(std::uintptr_t offset) const {
  return reinterpret_cast<void*>(base_ + offset);  // NOLINT(performance-no-int-to-ptr)
}

const ElfW(Phdr) * LoadedObject::segment_at(const void* address, std::uint32_t type) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - base_;
  for (std::size_t i = 0; i < segment_count_; ++i) {
    const ElfW(Phdr)& it = segments_[i];
    if (it.p_type == type && offset - it.p_vaddr < it.p_memsz) return &it;
  }
  return nullptr;
}

std::uintptr_t LoadedObject::value_of(std::int64_t tag) const {
  for (const ElfW(Dyn)* it = dynamic_; it != nullptr && it->d_tag != DT_NULL; ++it) {
    if (it->d_tag == tag) return it->d_un.d_val;
  }
  return 0;
}

// The loader adds the base to these entries, unless they are read-only.
const void* LoadedObject::address_of(std::int64_t tag) const {
  const std::uintptr_t value = value_of(tag);
  if (value == 0) return nullptr;
  const void* as_it_stands = in_memory(value - base_);
  return holds(as_it_stands) ? as_it_stands : in_memory(value);
}

Slot LoadedObject::slot_of(const ElfW(Rela) & entry, bool is_for_calls) const {
  const ElfW(Sym)& symbol = symbols_[ELF64_R_SYM(entry.r_info)];
  return {names_ + symbol.st_name, static_cast<void**>(in_memory(entry.r_offset)),
          ELF64_ST_BIND(symbol.st_info) == STB_WEAK, is_for_calls};
}

void* LoadedObject::definition_at(std::uint32_t index, const char* symbol) const {
  const ElfW(Sym)& it = symbols_[index];
  if (it.st_shndx == SHN_UNDEF || ELF64_ST_BIND(it.st_info) == STB_LOCAL ||
      std::strcmp(names_ + it.st_name, symbol) != 0)
    return nullptr;
  void* address = in_memory(it.st_value);
  if (ELF64_ST_TYPE(it.st_info) != STT_GNU_IFUNC) return address;
  return reinterpret_cast<void* (*)(std::uint64_t)>(address)(getauxval(AT_HWCAP));
}

void* LoadedObject::definition(const char* symbol) const {
  void* found = nullptr;
  const auto* table = static_cast<const std::uint32_t*>(address_of(DT_GNU_HASH));
  if (table == nullptr) {  // The older kind of table at least tells how many symbols there are.
    table = static_cast<const std::uint32_t*>(address_of(DT_HASH));
    for (std::uint32_t i = 1; table != nullptr && i < table[1] && found == nullptr; ++i)
      found = definition_at(i, symbol);
    return found;
  }
  const std::uint32_t bucket_count = table[0];
  const std::uint32_t first_hashed = table[1];
  const std::uint32_t* buckets = table + 4 + table[2] * sizeof(ElfW(Addr)) / sizeof(*table);
  const std::uint32_t* hashes = buckets + bucket_count;
  std::uint32_t hash = 5381;
  for (const char* it = symbol; *it != '\0'; ++it)
    hash = hash * 33 + static_cast<unsigned char>(*it);
  std::uint32_t index = bucket_count > 0 ? buckets[hash % bucket_count] : 0;
  for (bool is_last = index == 0; !is_last && found == nullptr; ++index) {
    found = definition_at(index, symbol);
    is_last = (hashes[index - first_hashed] & 1U) != 0;
  }
  return found;
}

void LoadedObject::fill(const Slot& slot, void* address) const {
  const ElfW(Phdr)* segment = segment_at(slot.place, PT_LOAD);
  if (segment == nullptr || (segment->p_flags & PF_W) == 0) return;
  const std::uintptr_t page_size = getauxval(AT_PAGESZ);
  const std::uintptr_t page = (reinterpret_cast<std::uintptr_t>(slot.place) & -page_size) - base_;
  // The loader protects only whole pages.
  const ElfW(Phdr)* fixed = segment_at(slot.place, PT_GNU_RELRO);
  const bool is_protected = fixed != nullptr && page + page_size <= fixed->p_vaddr + fixed->p_memsz;
  if (is_protected && mprotect(in_memory(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(slot.place, address, __ATOMIC_RELEASE);
  if (is_protected) mprotect(in_memory(page), page_size, PROT_READ);
}

}  // namespace kp::mpi
