// What kp learns of programs and libraries before it starts the user's.
#pragma once

#include <fcntl.h>

#include <cstdio>
#include <filesystem>
#include <optional>

#include "inputs/elf_file.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {

/// Empty if it lacks that section, and nothing if it is no ELF file.
inline std::optional<std::string> elf_section(const std::string& path, std::string_view name) {
  const ElfFile file(open_own_file(path.c_str(), O_RDONLY));
  return file ? std::optional(file.section(name)) : std::nullopt;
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
