// Leaves each process of a `kp run` with one profile that says how it ended.
#pragma once

#include "inputs/runs.hpp"
#include "launch/run_journal.hpp"

namespace kp {

/// Turns end records into profiles, and marks the checkpoints of processes that have been killed.
/// `status` is the command's. The stories of those processes count as ended afterwards.
void store_final_profiles(RunFiles& run, std::vector<RunJournal::Story>& stories, int status,
                          Problems& problems);

}  // namespace kp
