// On x86-64 an atomic load or store is a plain instruction, so only its source line tells it from a
// race.
#pragma once

#include <algorithm>
#include <set>

#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/resolver.hpp"

namespace kp::check {

class KnownAtomics {
 public:
  bool has(std::uintptr_t instruction) const { return atomic_.count(instruction) != 0; }

  /// True if any of these instructions is atomic, and was not known to be.
  bool learn(const std::set<std::uintptr_t>& instructions) {
    const auto is_of_atomics = [](const LibraryLine& line) {
      return contains(line.file, "/desul/") ||
             contains(lower_case(file_name_of(line.file)), "atomic");
    };
    const std::size_t known = atomic_.size();
    for (const std::uintptr_t instruction : instructions) {
      if (!looked_up_.insert(instruction).second) continue;
      const LibraryLines lines = library_lines_at(instruction);
      if (std::any_of(lines.begin(), lines.end(), is_of_atomics)) atomic_.insert(instruction);
    }
    return atomic_.size() > known;
  }

 private:
  std::set<std::uintptr_t> looked_up_;
  std::set<std::uintptr_t> atomic_;
};

}  // namespace kp::check
