// Adds to a profile what its binaries and source files tell, as far as they are at hand.
#pragma once

#include "formats/profile/profile.hpp"

namespace kp {

/// The profile must have its symbols. Returns whether it has learnt anything worth storing.
bool examine(Profile& profile);

/// Whether a host kernel's code was built with no optimisation.
bool is_unoptimised(const Profile& profile, NodeId kernel);
bool checks_bounds(const Profile& profile);

void set_limits(Profile& profile, std::vector<MachineLimits> limits);

}  // namespace kp
