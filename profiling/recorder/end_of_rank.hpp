#pragma once

#include "formats/profile/profile.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

/// Adds the process's fate to its profile, which has all else already. Needs a pause.
void add_fate(Profile& profile, const Run& run, const MergedPaths& paths);

}  // namespace kp
