// Which runs can be compared for scaling, and which of them repeat one another.
#pragma once

#include "studies/scaling.hpp"

namespace kp {

struct RunsOfASize {
  RunSize size;
  std::vector<const Program*> runs;  ///< The quickest first.

  /// The quicker of two middle ones, since noise only adds.
  const Profile& median() const { return *runs[(runs.size() - 1) / 2]->profile; }
};

RunSize run_size_of(const Profile& profile);
/// The time of the slowest rank.
double wall_time_of(const Profile& profile);

/// The smallest first. Adds to `notes` what was left out and what would mislead. Throws
/// std::runtime_error unless there are two sizes of one program.
std::vector<RunsOfASize> sort_by_size(const std::vector<Program>& runs, bool is_weak,
                                      std::vector<std::string>& notes);

}  // namespace kp
