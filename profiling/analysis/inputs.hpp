// Finds, reads and merges profiles, one file in memory at a time.
#pragma once

#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace kp {

struct Inputs {
  /// Each is one run with its ranks merged; the oldest first.
  std::vector<Profile> runs;
  /// Each names a file or folder and what is wrong with it.
  std::vector<std::string> problems;
  std::size_t earlier_runs_left_out = 0;
};

/// The files with `suffix` in a folder, sorted. Throws std::filesystem::filesystem_error.
std::vector<std::string> files_in(const std::string& folder, std::string_view suffix);

bool is_folder(const std::string& path);
/// Whether `path` is a folder with profiles right in it.
bool holds_profiles(const std::string& path);

/// What to do with files that hold the same rank, and so must be of different runs.
enum class Repeats : std::uint8_t { merge, keep_latest, keep_apart };

/// `paths` are files or folders. Shows a progress bar if stderr is a terminal.
Inputs read_profiles(const std::vector<std::string>& paths, Repeats repeats);

/// The ranks that the job had and the profile lacks, such as `2, 5-7`.
std::string missing_ranks(const Profile& profile);

}  // namespace kp
