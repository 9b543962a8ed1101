#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kp {

inline constexpr const char* kDefaultFolder = "kp-results";

struct RunOptions {
  std::vector<std::string> command;
  std::string tools;
  std::string folder;
  std::string kokkos;  ///< A release number; empty to find out.
  std::uint64_t sample = 0;
  std::string overhead;  ///< A percentage; empty for the default.
  bool exact = false;
  bool counters = false;
  bool trace = false;
  bool no_mpi = false;
  bool no_lines = false;
  bool hotspots = false;
};

}  // namespace kp
