// What the text report shows, before any printing. It merges across ranks as a profile does.
#pragma once

#include "formats/profile/profile.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

/// Indentation grows with depth, so printing an unbounded tree would take quadratic space.
inline constexpr std::size_t kDeepestPrintedLevel = 128;

/// Credits each node's self time and calls to the chain node, parent, grandparent and so on.
/// Nodes with less than `least_time` are not followed further up.
CallTree bottom_up(const CallTree& tree, double least_time);

/// A heading for each of the five fixed families and for each other space seen. A View's label is
/// its whole path. Needs a pause.
std::vector<SpaceProfile> memory_headings(const Run& run, const MergedPaths& paths);

}  // namespace kp
