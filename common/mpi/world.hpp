// The little that tools need of MPI. Only this folder knows whether the build has it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/io/setting.hpp"

namespace kp {

inline constexpr Setting kMpiCollective{
    "KOKKOS_TOOLS_MPI_COLLECTIVE", Setting::Type::flag, "on",
    "In an MPI build: one report for all ranks. Turn it off if only some ranks use Kokkos."};

struct WorldPlace {
  int rank;
  int size;
};

/// Nothing unless the build has MPI, and the program has started it and not yet finalized it.
std::optional<WorldPlace> place_in_world();

/// Combines all ranks' values along a binomial tree, so that none holds more than two at a time.
/// Returns true on the rank that ends up with the whole: the lowest one that is not muted.
/// Collective; needs `place_in_world()`.
bool reduce_over_world(bool is_muted, const std::function<std::string()>& pack,
                       const std::function<void(const std::string&)>& absorb);

}  // namespace kp
