// What kp learns of programs and libraries before it starts the user's.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>

#include "runtime/base/text.hpp"

namespace kp {

/// Empty if it lacks that section, and nothing if it is no ELF file. Reads no more than it needs: a
/// program with debug information can take gigabytes.
inline std::optional<std::string> elf_section(const std::string& path, std::string_view name) {
  std::ifstream in(path, std::ios::binary);
  const auto read = [&](std::uint64_t offset, void* to, std::size_t size) {
    in.seekg(static_cast<std::streamoff>(offset));
    return in.read(static_cast<char*>(to), static_cast<std::streamsize>(size)).good();
  };
  const auto bytes_of = [&](const Elf64_Shdr& section) {
    std::string bytes(std::min<std::uint64_t>(section.sh_size, 64U << 20U), '\0');
    read(section.sh_offset, bytes.data(), bytes.size());
    return bytes;
  };
  Elf64_Ehdr header{};
  read(0, &header, sizeof(header));
  if (!starts_with({reinterpret_cast<const char*>(header.e_ident), EI_NIDENT}, ELFMAG "\2"))
    return std::nullopt;
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  if (header.e_shstrndx >= sections.size() ||
      !read(header.e_shoff, sections.data(), sections.size() * sizeof(Elf64_Shdr)))
    return std::nullopt;
  const std::string names = bytes_of(sections[header.e_shstrndx]);
  for (const Elf64_Shdr& it : sections) {
    if (it.sh_name < names.size() && name == names.c_str() + it.sh_name) return bytes_of(it);
  }
  return "";
}

inline bool elf_section_holds(const std::string& path, const char* section, std::string_view text) {
  return contains(elf_section(path, section).value_or(""), text);
}

/// Where a shell would look for the program `word`.
inline std::vector<std::filesystem::path> places_of_program(const std::string& word) {
  const char* search_path = std::getenv("PATH");
  if (contains(word, "/") || search_path == nullptr) return {word};
  std::vector<std::filesystem::path> places;
  for (const std::string& folder : split(search_path, ":")) places.emplace_back(folder) /= word;
  return places;
}

/// What a shell's command prints, without its errors.
inline std::string output_of(const std::string& command) {
  std::FILE* pipe = popen((command + " 2>/dev/null").c_str(), "re");
  if (pipe == nullptr) return {};
  std::string text;
  for (int next = 0; (next = std::fgetc(pipe)) != EOF;) text += static_cast<char>(next);
  pclose(pipe);
  return text;
}

}  // namespace kp
