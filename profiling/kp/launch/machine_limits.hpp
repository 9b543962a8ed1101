// Measures what this machine can do, with the threads that a run had on it.
#pragma once

#include "formats/profile/profile.hpp"

namespace kp {

/// For each number of threads that the profile's footprints have. Takes under two seconds. Empty if
/// no rank ran on this host.
std::vector<MachineLimits> measure_limits(const Profile& profile);

}  // namespace kp
