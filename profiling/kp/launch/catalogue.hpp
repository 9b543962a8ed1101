// The tools that are installed beside this program, as they describe themselves.
#pragma once

#include <string>
#include <vector>

#include "runtime/tool/tool.hpp"

namespace kp {

class Catalogue {
 public:
  struct Entry {
    std::string path;
    const ToolDefinition* tool;
  };

  /// Throws std::runtime_error if it finds no library folder.
  Catalogue();

  const std::vector<Entry>& entries() const { return entries_; }
  const Entry* find(std::string_view name) const;
  std::string path_of(std::string_view file) const;
  /// Each names a library that would not load, and why.
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  std::string folder_;
  std::vector<Entry> entries_;
  std::vector<std::string> problems_;
};

}  // namespace kp
