// Looks up what addresses mean, in the binaries that are at hand.
#pragma once

#include <string>

#include "formats/profile/code.hpp"

namespace kp {

/// More would only read the same binaries again, which a large job's file system feels.
inline constexpr int kRanksWithLines = 4;

/// Explains each address that has no symbol yet, if its binary is still the build that ran.
void resolve(Code& code);

/// Why no address can be explained on this machine; empty if they can.
std::string why_nothing_resolves();

/// Going by its binary where the address has no symbol.
Owner owner_of(const Code& code, AddressId id);

}  // namespace kp
