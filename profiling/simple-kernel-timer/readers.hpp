// What kp_reader and kp_json_writer share.
#pragma once

#include <optional>

#include "timer_data.hpp"

namespace kp {

struct MergedFiles {
  std::optional<TimerData> data;  ///< Absent if no file could be read.
  bool all_read = true;
};
/// Merges `.dat` files by readable label. Each bad file gets a message on stderr.
MergedFiles read_dat_files(const std::vector<std::string>& paths);

/// Prints the output of a reader program, and returns its exit status.
int finish_reader(const MergedFiles& files, std::string_view output);

/// Says that no file was given and how to get one, and returns the exit status.
int refuse_no_files(std::string_view usage);

}  // namespace kp
