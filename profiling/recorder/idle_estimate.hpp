#pragma once

#include "formats/profile/call_tree.hpp"

namespace kp {

/// Gives each node its part of the time in which the GPU was idle, where only the totals of its
/// work are known. `latency` is how long it idles at each fence.
void estimate_idle_times(CallTree& tree, double latency);

}  // namespace kp
