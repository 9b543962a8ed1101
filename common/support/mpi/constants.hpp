// The handles and constants of the binary interfaces that we know: Open MPI's, that of MPICH's
// family, and the standard's.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kp::mpi {

/// Holds any handle, pointer or integer that an MPI call takes.
using Word = std::uintptr_t;

struct Constants {
  Word world = 0;
  Word self = 0;
  Word byte = 0;
  Word in_place = 0;
  Word no_status = 0;
  std::size_t handle_size = sizeof(Word);
  std::size_t status_size = 0;
  int no_process = 0;
  int cartesian = 0;
  int graph = 0;

  bool is_known() const { return status_size != 0; }
};

/// Of the MPI that `dlsym` finds in `scope`. Asks only what may be asked before MPI has started.
Constants constants_of(void* scope);

}  // namespace kp::mpi
