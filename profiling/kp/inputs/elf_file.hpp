// The parts of a 64-bit ELF file that kp reads by itself.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/scope.hpp"

namespace kp {

/// Reads no more than it is asked for: a program with debug information can take gigabytes.
class ElfFile : NotCopyable {
 public:
  struct Span {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
  };

  /// Takes the descriptor over; it may be negative.
  explicit ElfFile(int descriptor);
  ~ElfFile();

  /// False if it is no such file.
  explicit operator bool() const { return !sections_.empty(); }
  unsigned machine() const { return header_.e_machine; }

  /// Empty if it lacks that section.
  std::string section(std::string_view name) const;
  std::string code_in(Span span) const;
  /// By the table for unwinding, which stripped binaries have too. Empty if that lacks it.
  Span function_at(std::uint64_t address);
  /// The imported function that the stub round this address, or this slot, leads to; or empty.
  std::string import_at(std::uint64_t address) const;

 private:
  const Elf64_Shdr* find(std::string_view name) const;
  const Elf64_Shdr* code_section_at(std::uint64_t address) const;
  std::string read(std::uint64_t offset, std::uint64_t size) const;

  int descriptor_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  std::string names_;
  std::vector<std::uint64_t> function_starts_;
};

}  // namespace kp
