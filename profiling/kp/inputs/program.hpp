// Reads one program's files, and merges its ranks.
#pragma once

#include <optional>

#include "inputs/deadline.hpp"
#include "inputs/flight_record.hpp"
#include "inputs/runs.hpp"

namespace kp {

struct Program {
  std::string run;
  std::string folder;  ///< Of its first file.
  std::string name;
  std::vector<std::string> command;
  int rank_count = 1;
  bool is_guessed = false;
  std::vector<int> ranks_elsewhere;
  /// Absent if no rank left a profile.
  std::optional<Profile> profile;
  /// By rank. Only the first few have their events and Views.
  std::vector<FlightRecord> flight_records;
  std::vector<Position> positions;  ///< By rank; of those that are running, or were stopped.
  std::vector<int> finished_ranks;
  bool is_abridged = false;  ///< There was no time to read all ranks.

  /// Whether some left no profile, though one did.
  bool lacks_ranks() const {
    return profile->ranks.size() + ranks_elsewhere.size() < static_cast<std::size_t>(rank_count);
  }
};

/// All that needs no file to be read again: a program with no profile and no flight records.
Program read_positions(const RunFiles& run, const ProgramFiles& files);

/// Shows a progress bar if stderr is a terminal. Nothing, if no file can be read.
std::optional<Program> read_program(const RunFiles& run, const ProgramFiles& files,
                                    std::size_t whole_flight_records, Problems& problems,
                                    Deadline deadline = {});

/// Each run's programs that have a profile. An argument is a file, a folder, a folder of folders,
/// or several of those between commas.
std::vector<std::vector<Program>> read_all_runs(const std::vector<std::string>& arguments,
                                                Problems& problems);

/// Adds the new symbols, instructions and limits to the first ranks' profiles, so that they outlast
/// the binaries and the machine.
void store_symbols(const Program& program, const ProgramFiles& files, Problems& problems);

}  // namespace kp
