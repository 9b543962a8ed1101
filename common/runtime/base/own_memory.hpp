// Reads of the process's own memory, in which a wrong address gives an error and no signal.
#pragma once

#include <fcntl.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/base/file.hpp"

namespace kp {

class OwnMemory {
 public:
  bool is_usable() const { return file_ >= 0; }
  /// Stops where the mapping does, and returns how many bytes it got.
  std::size_t read_some(std::uintptr_t from, void* to, std::size_t bytes) const;
  bool read(std::uintptr_t from, void* to, std::size_t bytes) const {
    return read_some(from, to, bytes) == bytes;
  }
  /// What lies below the program break is mapped, and can be read without a call.
  static bool is_in_heap(std::uintptr_t start, std::size_t bytes);
  /// Reads `bytes` from each place into one array, with few calls or none. What cannot be read is
  /// zeroed.
  void read_each(const std::vector<std::uintptr_t>& places, void* to, std::size_t bytes) const;
  /// The mangled name of the class with this table of virtual functions; empty if it is none.
  std::string class_with(std::uintptr_t virtual_functions) const;

 private:
  OwnFile file_{"/proc/self/mem", O_RDONLY};
};

struct MapsLine {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::uintptr_t offset = 0;
  std::string rights;  ///< Such as `rw-p`.
  std::string path;
};

inline std::string own_maps() { return read_file("/proc/self/maps", 1U << 28U).bytes; }
std::vector<MapsLine> parse_maps(std::string_view maps);

/// Calls `visit(start, end)` for each run of pages in the range that has been used and is in
/// memory, until it returns false. Reading the others would only make the system map them.
bool for_each_resident_part(std::uintptr_t start, std::uintptr_t end,
                            const std::function<bool(std::uintptr_t, std::uintptr_t)>& visit);

}  // namespace kp
