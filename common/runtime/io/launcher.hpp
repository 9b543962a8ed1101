// What a parallel launcher tells its processes, read with no call to MPI.
#pragma once

#include <optional>
#include <string>

namespace kp {

struct LaunchPlace {
  std::optional<int> rank;
  std::optional<int> rank_count;
  /// The same for all ranks of this launch and for no other. Empty if the launcher gives none.
  std::string name;
};

LaunchPlace place_in_launch();

/// Sixteen hexadecimal digits that no other call gives, in any process.
std::string unique_name();

}  // namespace kp
