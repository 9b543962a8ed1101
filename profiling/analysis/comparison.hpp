// What changed between two sets of runs. docs/kp.md explains how noise is told from change.
#pragma once

#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace kp {

struct Change {
  enum class What : std::uint8_t {
    time,
    device_time,
    calls,
    bytes_copied,
    peak_memory,
    added,
    removed
  };

  What what;
  std::string place;  ///< A call path or a memory space.
  double before;      ///< For one rank; seconds for a node that was added or removed.
  double after;
  bool is_regression;
};

/// Changes of more than `tolerance` (0.1 is 10%), regressions first. Each side needs a run.
std::vector<Change> compare(const std::vector<Profile>& before, const std::vector<Profile>& after,
                            double tolerance);

}  // namespace kp
