// Reads every run that some paths hold, for the commands that compare runs.
#pragma once

#include "inputs/program.hpp"

namespace kp {

/// Each run's programs that have a profile. An argument is a file, a folder, a folder of folders,
/// or several of those between commas.
std::vector<std::vector<Program>> read_all_runs(const std::vector<std::string>& arguments,
                                                Problems& problems);

}  // namespace kp
