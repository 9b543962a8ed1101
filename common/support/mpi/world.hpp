// The little that tools need of MPI. Only this folder knows whether the build asks for it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/tool/run.hpp"
#include "support/mpi/meeting.hpp"

namespace kp {

inline constexpr Setting kMpiCollective{"KOKKOS_TOOLS_MPI_COLLECTIVE", Setting::Type::flag, "on",
                                        "In an MPI build: one report for all ranks."};
inline constexpr Setting kMpiWait =
    Setting{"KOKKOS_TOOLS_MPI_WAIT", Setting::Type::number, "20",
            "The seconds that a rank waits for the others, before each reports alone."}
        .between(0, 86400);

struct WorldPlace {
  int rank;
  int size;
};

/// Nothing unless the build has MPI, and the program has started it and not yet finalized it.
std::optional<WorldPlace> place_in_world(const Process& process);

/// Combines all ranks' values on the lowest rank that is not muted, if all come in time. Each tool
/// has its own `topic`. See Meeting.
Merged reduce_over_world(const Run& run, WorldPlace place, std::string_view topic,
                         std::function<std::string()> pack,
                         std::function<void(const std::string&)> absorb);

}  // namespace kp
