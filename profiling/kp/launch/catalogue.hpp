// The tools that are installed beside this program, as they describe themselves.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/tool/tool.hpp"

namespace kp {

struct Catalogue {
  struct Entry {
    std::string path;
    const ToolDefinition* tool;
  };

  Catalogue();
  const Entry* find(std::string_view name) const;

  std::filesystem::path folder;
  std::vector<Entry> entries;
  std::vector<std::string> problems;  ///< Each names a library that would not load, and why.
};

/// Read once. Throws std::runtime_error if it finds no library folder.
const Catalogue& installed_tools();

}  // namespace kp
