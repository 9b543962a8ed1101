#pragma once

#include "profile/profile.hpp"
#include "recording/call_times.hpp"

namespace kp {

/// Adds the process's fate to its profile, which has all else already. Needs a pause.
void add_fate(Profile& profile, const Run& run, const MergedPaths& paths);

}  // namespace kp
