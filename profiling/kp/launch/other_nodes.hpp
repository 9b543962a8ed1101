// Takes the tools to the nodes of a launcher that `kp` starts. Most launchers pass the whole
// environment on; Open MPI over ssh passes only what it is told to.
#pragma once

#include <string>
#include <vector>

#include "launch/run_journal.hpp"

namespace kp {

/// Call once all variables are set. If `command` starts Open MPI's launcher, this has it pass ours
/// on: by more arguments, or by a variable.
std::vector<std::string> reaching_every_node(std::vector<std::string> command);

/// Names the ranks that neither left a file nor told a story, with what may have caused that.
void explain_unheard_ranks(const RunFiles& run, const std::vector<Story>& stories,
                           const std::vector<std::string>& command);

}  // namespace kp
