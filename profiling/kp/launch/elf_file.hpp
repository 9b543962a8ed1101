#pragma once

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "runtime/base/text.hpp"

namespace kp {

/// Reads only the sections asked for: a program with debug information can take gigabytes.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path) : in_(path, std::ios::binary) {
    const auto header = read<Elf64_Ehdr>(0);
    if (!starts_with({reinterpret_cast<const char*>(header.e_ident), EI_NIDENT}, ELFMAG "\2"))
      return;
    for (std::size_t i = 0; i < header.e_shnum && in_; ++i)
      sections_.push_back(read<Elf64_Shdr>(header.e_shoff + i * sizeof(Elf64_Shdr)));
    if (header.e_shstrndx < sections_.size()) names_ = bytes_of(sections_[header.e_shstrndx]);
  }

  bool is_valid() const { return !names_.empty(); }

  std::string section(std::string_view name) {
    for (const Elf64_Shdr& it : sections_) {
      if (it.sh_name < names_.size() && name == names_.c_str() + it.sh_name) return bytes_of(it);
    }
    return {};
  }

  /// The name that a library was linked under, whatever its file is called; empty if it has none.
  std::string soname() {
    const std::string entries = section(".dynamic");
    const std::string strings = section(".dynstr");
    Elf64_Dyn entry{};
    for (std::size_t at = 0; at + sizeof(entry) <= entries.size(); at += sizeof(entry)) {
      std::memcpy(&entry, &entries[at], sizeof(entry));
      if (entry.d_tag == DT_SONAME && entry.d_un.d_val < strings.size())
        return &strings[entry.d_un.d_val];
    }
    return {};
  }

 private:
  template <class Record>
  Record read(std::uint64_t offset) {
    Record record{};
    in_.seekg(static_cast<std::streamoff>(offset))
        .read(reinterpret_cast<char*>(&record), sizeof(record));
    return record;
  }

  std::string bytes_of(const Elf64_Shdr& section) {
    std::string bytes(std::min<std::uint64_t>(section.sh_size, 64U << 20U), '\0');
    in_.seekg(static_cast<std::streamoff>(section.sh_offset))
        .read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    return bytes;
  }

  std::ifstream in_;
  std::vector<Elf64_Shdr> sections_;
  std::string names_;
};

}  // namespace kp
