// Tells which ranks ran together. A launch's name alone does not: some launchers give it again.
#pragma once

#include <limits>
#include <map>
#include <set>
#include <vector>

#include "inputs/result_files.hpp"

namespace kp {

/// How far the clocks of two nodes may differ, and ranks lag, without that meaning anything.
inline constexpr double kSecondsOfSkew = 30;

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// Those of a launch with `rank_count` ranks.
std::vector<int> ranks_missing_from(const std::set<int>& heard, int rank_count);

/// Files that are known to belong together: one process's, or all those of one rank's `kp run`.
struct Piece {
  std::vector<int> ranks;
  int rank_count = 0;  ///< Of the launch; 0 if that is not known.
  std::vector<ResultFile> files = {};
  double started = kNever;
  double last_seen = -kNever;  ///< The latest time at which it is known to have run.
  bool has_ended = false;

  void add(ResultFile file);
};
using Pieces = std::vector<Piece>;

/// Parts the pieces of launches with one name by their job sizes.
std::map<int, Pieces> part_by_size(Pieces pieces);

// Each group that these return holds a rank at most once. Groups are in the order of their starts.

/// For one name and size: each rank's first pieces go together, then its second, and so on.
std::vector<Pieces> join_by_turn(Pieces pieces);
/// For no name: going back in time, a rank that comes again or a job of another size is of an
/// earlier launch.
std::vector<Pieces> join_by_guess(Pieces pieces);

}  // namespace kp
