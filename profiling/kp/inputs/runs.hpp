// Sorts files into runs, and each run's into its programs. docs/kp.md defines the two.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "inputs/result_files.hpp"

namespace kp {

/// One start of one executable, on all its ranks.
struct ProgramFiles {
  /// A flight record is among them only where it is later news than its process's profile.
  std::vector<ResultFile> files;
  /// Nothing names the launch, so its ranks were matched by their start times.
  bool is_guessed = false;
  /// Ranks of the same launch that ran another executable.
  std::vector<int> ranks_elsewhere;

  double started() const;
  /// Of its launch; at most 1 if no file tells.
  int rank_count() const;
  /// That of the executable, without its folder.
  std::string name() const;
};

struct RunFiles {
  std::string name;                    ///< Empty if its files give none.
  std::vector<ProgramFiles> programs;  ///< In the order that they started.

  double started() const { return programs.front().started(); }
  /// At most 1 if neither the launcher nor MPI told the ranks.
  int rank_count() const;
  template <class Matches>
  bool has_file(Matches matches) const {
    return std::any_of(programs.begin(), programs.end(), [&](const ProgramFiles& program) {
      return std::any_of(program.files.begin(), program.files.end(), matches);
    });
  }
};

/// The oldest first.
std::vector<RunFiles> sort_into_runs(std::vector<ResultFile> files);

/// The run's name for a `kp run` that a launcher starts on each rank. These cannot agree on one, so
/// each takes its own, and the ranks' first `kp run`s are joined later, then their second.
std::string run_name_for_rank(const std::string& launch, int rank);

}  // namespace kp
