// Looks up what addresses mean, in the binaries that are at hand.
#pragma once

#include <string>
#include <vector>

#include "formats/profile/code.hpp"

namespace kp {

/// More would only read the same binaries again, which a large job's file system feels.
inline constexpr int kRanksWithLines = 4;

/// Explains each address that has no symbol yet, if its binary is still the build that ran.
void resolve(Code& code);

/// A function that an instruction lies in, whoever wrote it.
struct LibraryLine {
  std::string function;  ///< With its template arguments.
  std::string file;
};
using LibraryLines = std::vector<LibraryLine>;
/// For an instruction of this process. Those that are not the user's, which a symbol leaves out.
/// From the innermost inlined one outwards, up to the first that is.
LibraryLines library_lines_at(std::uintptr_t instruction);

/// Why no address can be explained on this machine; empty if they can.
std::string why_nothing_resolves();

/// Going by its binary where the address has no symbol.
Owner owner_of(const Code& code, AddressId id);

}  // namespace kp
