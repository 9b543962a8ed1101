// What is worth a user's attention in a profile. docs/kp.md gives each rule's thresholds.
#pragma once

#include <string>
#include <vector>

#include "overview.hpp"

namespace kp {

struct Finding {
  std::string id;
  std::string title;
  std::string evidence;
  std::string cure;
  double seconds = 0;  ///< At stake on one rank; the same for `bytes`.
  double bytes = 0;
  double share = 0;  ///< Of the run's time, or for a leak, of the peak memory. This ranks findings.
};

/// At most one of each kind, the largest share first.
std::vector<Finding> findings_in(const Overview& overview);

}  // namespace kp
