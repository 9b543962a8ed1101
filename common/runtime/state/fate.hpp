// How the process is ending, where that is not by `Kokkos::finalize`.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <optional>

#include "runtime/base/clock.hpp"
#include "runtime/kokkos/timing.hpp"

namespace kp {

class Thread;
struct Path;

/// A signal handler fills it in, so it owns no memory.
struct Fate {
  std::optional<Cause> cause;
  int signal = 0;  ///< Also one whose handler went on to end the process.
  int status = 0;  ///< Of an exit or an MPI_Abort.
  /// The process may be damaged, or in the middle of anything, so only the profile is written.
  bool is_abrupt = false;
  /// It holds even if `Kokkos::finalize` follows, as in a handler, or since MPICH 5 returns from
  /// MPI_Abort and the program runs on until its launcher has killed it.
  bool is_sealed = false;
  Nanoseconds time = 0;

  /// The innermost open frame; in a kernel's worker, that of the thread that launched it.
  const Thread* thread = nullptr;
  const Path* place = nullptr;

  /// The innermost first. A caller's address lies within its call instruction.
  std::array<std::uintptr_t, 96> stack{};
  std::size_t depth = 0;

  const char* exception_type = "";  ///< Mangled.
  std::exception_ptr exception = {};
};

}  // namespace kp
