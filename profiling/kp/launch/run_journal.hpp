// What the program's processes on this node told `kp run`, and what follows from that.
#pragma once

#include <string>
#include <vector>

#include "inputs/runs.hpp"
#include "runtime/io/journal.hpp"

namespace kp {

/// Of one time that Kokkos loaded the tools.
struct Story {
  JournalEntry process;
  int kokkos_release = 0;
  int signal = 0;
  int write_error = 0;
  bool has_forked = false;
  bool has_ended = false;
  bool is_running = false;
  bool has_profile = false;  ///< Which `kp` has made or marked, since the process could not.

  /// `daemon` leaves by an `_exit` within the C library, which no tool sees.
  bool has_left_as_daemon(int status) const {
    return has_forked && !has_ended && !is_running && signal == 0 && status == 0;
  }
};

/// Sets the variable that leads the tools to it, and returns its descriptor.
int open_journal(const std::string& run);

// In all of these, `status` is the command's.

std::vector<Story> read_journal(int descriptor, int status);

/// Leaves each process with one profile that says how it ended: turns end records into profiles,
/// and marks the checkpoints of those that were killed. Returns the files that it could not.
Problems store_final_profiles(RunFiles& run, std::vector<Story>& stories, int status);

/// A sentence for each way in which processes failed to leave a profile.
std::vector<std::string> mishaps_in(const std::vector<Story>& stories, int status);

}  // namespace kp
