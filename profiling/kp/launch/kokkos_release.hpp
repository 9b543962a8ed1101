// Kokkos up to 3.6 reads only KOKKOS_PROFILE_LIBRARY. Later ones warn of that variable, and abort
// if it differs from KOKKOS_TOOLS_LIBS. So it is set only where it may be needed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kp {

/// Of several, the later one in this list counts.
enum class KokkosRelease : std::uint8_t { unknown, from_3_7, up_to_3_6 };

/// Looks into the programs that `command` names, their libraries, and the scripts that lead to
/// them.
KokkosRelease release_shown_by(const std::vector<std::string>& command);

}  // namespace kp
