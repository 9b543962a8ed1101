// Finds profiles, flight records and positions, and reads just enough of each to know whose it is.
#pragma once

#include <string>
#include <vector>

#include "formats/position/position.hpp"
#include "formats/profile/profile.hpp"
#include "inputs/problems.hpp"

namespace kp {

struct ResultFile {
  enum class Type : std::uint8_t { profile, flight_record, position };

  std::string path;
  Type type = Type::profile;
  Identity identity;
  std::vector<std::string> command;
  std::string host;
  int pid = 0;
  double started = 0;
  double duration = 0;  ///< For at least this long it ran.
  int rank_count = 0;   ///< Of the launch; 0 if the file does not say.
  std::vector<int> ranks;
  Occasion ending = Occasion::finalize;  ///< Of a profile.
  std::optional<Position> position;      ///< All that such a file holds.
  /// Of a profile: its process's end record, if it left one. `path` too, if that is all it left.
  std::string end_record;
  std::uintmax_t bytes = 0;
  /// The position, among the user's arguments, of the folder that it was found in.
  std::optional<std::size_t> folder;

  bool is_profile() const { return type == Type::profile; }
  /// Nothing more will be written to it.
  bool is_last_profile() const {
    return is_profile() && (ending != Occasion::checkpoint || !end_record.empty());
  }
  /// After a sudden end, a flight record still tells what came just before.
  bool supersedes_flight_record() const { return is_profile() && ending < Occasion::abrupt; }
};

/// Throws std::runtime_error with the cause.
ResultFile read_heading(const std::string& path);

/// The profile, with what its end record adds. Throws std::runtime_error with the cause.
Profile read_profile(const ResultFile& file, const Code* known = nullptr);

/// `paths` are files or folders. A file that is named twice counts once.
std::vector<ResultFile> find_results(const std::vector<std::string>& paths, Problems& problems);

/// Sorted. These throw std::filesystem::filesystem_error.
std::vector<std::string> files_in(const std::string& folder,
                                  std::initializer_list<std::string_view> suffixes);
std::vector<std::string> results_in(const std::string& folder);

bool is_folder(const std::string& path);

}  // namespace kp
