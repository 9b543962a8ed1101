// What a call's arguments mean. Nothing here looks at one that MPI itself would ignore.
#pragma once

#include "mpi_library.hpp"
#include "support/mpi/buffers.hpp"

namespace kp::mpi {

/// Before a call: those that it is sure to be given, and that are not empty.
Buffers buffers_of(const Call& call, const Arguments& arguments, const Constants& constants);
/// For a call that makes a persistent request, those of each start.
Buffers buffers_when_started(const Call& call, const Arguments& arguments,
                             const Constants& constants);

/// After a call has succeeded: what the rank contributes to it, or gets from it. For a persistent
/// request, that is for each start.
Bytes bytes_of(const Call& call, const Arguments& arguments, const Library& library);

}  // namespace kp::mpi
