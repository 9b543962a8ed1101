// What a parallel launcher tells its processes, read with no call to MPI.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kp {

struct LaunchPlace {
  std::optional<int> rank;
  std::optional<int> rank_count;
  /// The same for all ranks of this launch, and seldom for another. Empty if nothing names it.
  std::string name;
};

LaunchPlace place_in_launch();

/// The fields of /proc/PID/stat after the name, starting with the state. Empty if it is gone.
std::vector<std::string> status_of(int process);

/// Sixteen hexadecimal digits that no other call gives, in any process.
std::string unique_name();

}  // namespace kp
