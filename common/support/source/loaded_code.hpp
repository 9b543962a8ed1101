// Which binary lies at an address of this process.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/profile/code.hpp"

namespace kp {

/// Copies from this process's own memory, and stops short where there is none. Returns the bytes
/// copied. Async-signal-safe.
std::size_t copy_own_memory(std::uintptr_t from, void* to, std::size_t bytes);

/// It never takes the loader's lock, which a `fork` on another thread would leave held in the
/// child.
class LoadedCode {
 public:
  struct Mapping {
    std::uintptr_t start;
    std::uintptr_t end;
    Binary binary;
    std::uintptr_t bias = 0;    ///< What the loader added to the binary's own addresses.
    std::uintptr_t header = 0;  ///< Where its first bytes are; 0 if it is no ELF file.
    std::size_t digest = 0;     ///< Of those bytes.
    std::uint64_t checked = 0;

    AddressId add_to(Code& code, std::uintptr_t address) const {
      return code.add(code.add(binary), address - bias);
    }
  };

  LoadedCode() = default;
  /// That of a process that is gone, from the text of its /proc/PID/maps. A binary that has been
  /// written since `started`, a Unix time, counts as another build.
  LoadedCode(std::string_view maps, double started);

  /// Adds the addresses up to the first that is in no binary.
  StackId add_stack(Code& code, const std::vector<std::uintptr_t>& addresses);

  /// Libraries may have come or gone since the last call.
  void doubt() { ++epoch_; }
  /// Null where there is no code. What it returns lasts until the next call.
  const Mapping* find(std::uintptr_t address);
  /// For an address that may be made up, and so is not worth a new look at the process.
  const Mapping* find_known(std::uintptr_t address);

 private:
  void read(std::string_view maps, bool is_own);

  std::vector<Mapping> mappings_;  // By address.
  std::uint64_t epoch_ = 1;
  std::uint64_t latest_read_ = 0;
};

}  // namespace kp
