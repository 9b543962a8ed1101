// Takes the tools to the nodes of a launcher that `kp` starts. Most launchers pass the whole
// environment on; Open MPI over ssh passes only what it is told to.
#pragma once

#include <string>
#include <vector>

namespace kp {

/// Call once all variables are set. If `command` starts Open MPI's launcher, this has it pass ours
/// on: by more arguments, or by a variable.
std::vector<std::string> reaching_every_node(std::vector<std::string> command);

/// Why ranks that `command` started may have run without leaving a trace, as a sentence.
std::string why_ranks_may_be_unheard(const std::vector<std::string>& command);

}  // namespace kp
