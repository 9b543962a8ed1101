// How a rank ended, where that was not by `Kokkos::finalize` alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/profile/code.hpp"
#include "formats/profile/view_group.hpp"
#include "runtime/kokkos/timing.hpp"

namespace kp {

struct End {
  struct LiveViews {
    std::string space;
    ViewGroup group;
  };

  int rank = 0;
  Cause cause = Cause::killed;
  int signal = 0;   ///< Also one whose handler went on to end the process; 0 for none or unknown.
  int status = 0;   ///< Of an exit or an MPI_Abort.
  double time = 0;  ///< For `killed`, that of the last checkpoint; 0 for none.
  NodeId node = kRoot;  ///< The innermost that was open.
  std::optional<StackId> stack = {};
  std::string exception = {};  ///< Its type, and what it said.
  std::string message = {};
  std::vector<LiveViews> views = {};  ///< The largest first.

  bool has_status() const {
    return cause == Cause::exit || cause == Cause::quick_exit || cause == Cause::mpi_abort;
  }
};

}  // namespace kp
