// Finds the `.kp_check` files of one `kp check`, among whatever else the folder holds.
#pragma once

#include <string>
#include <vector>

#include "formats/check/result.hpp"

namespace kp {

/// In order of rank. `run` is the name that this `kp check` gave. If a launcher started one `kp` on
/// each rank, the other ranks have their own; `joins_ranks` waits for those while they keep coming.
std::vector<check::Result> await_check_results(const std::string& folder, const std::string& run,
                                               bool joins_ranks, bool has_failed);

/// Once the command of `run` is over: tells whoever waits that its results will change no more.
void mark_as_cut(const std::string& folder, const std::string& run);

/// Those of the latest `kp check` in a folder, or of the one that a `.kp_check` file is part of.
/// Throws std::runtime_error if that file cannot be read.
std::vector<check::Result> stored_check_results(const std::string& path);

}  // namespace kp
