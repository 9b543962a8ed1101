// Kokkos up to 3.6 reads only KOKKOS_PROFILE_LIBRARY. Later ones warn of that variable, and abort
// if it differs from KOKKOS_TOOLS_LIBS. So it is set only where it may be needed.
#pragma once

#include <cstdint>

#include "launch/run_options.hpp"

namespace kp {

/// Of several, the later one in this list counts.
enum class KokkosRelease : std::uint8_t { unknown, from_3_7, up_to_3_6 };

struct KokkosFound {
  KokkosRelease release = KokkosRelease::unknown;
  /// The programs with a Kokkos that are words of the command, as their real paths.
  std::vector<std::string> programs = {};
};

/// What `--kokkos` says, or else the programs that the command names, their libraries, and the
/// scripts that lead to them. Throws std::runtime_error for a bad flag.
KokkosFound kokkos_of(const RunOptions& options);

/// The binary that holds the command's Kokkos, if that cannot load tools; else empty.
std::string kokkos_without_libdl(const std::vector<std::string>& command);

}  // namespace kp
