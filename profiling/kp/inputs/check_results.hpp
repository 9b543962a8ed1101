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

}  // namespace kp
