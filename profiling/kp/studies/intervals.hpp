// Two profiles of one run, as the two stretches of it that they tell apart.
#pragma once

#include <optional>
#include <string>

#include "inputs/program.hpp"

namespace kp {

struct Intervals {
  /// Up to the earlier profile: without its set-up, and scaled to as many steps as the second has.
  Program first;
  Program second;  ///< From the earlier profile to the later.
  std::string note;
};

/// Nothing unless `earlier` is a checkpoint of the process that later wrote `later`.
std::optional<Intervals> intervals_between(const Program& earlier, const Program& later);

}  // namespace kp
