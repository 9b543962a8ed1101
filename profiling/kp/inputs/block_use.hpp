// How much of the pages that a kernel touched it really uses.
#pragma once

#include "formats/profile/host_profile.hpp"
#include "inputs/machine_function.hpp"

namespace kp {

/// Sets the blocks' least and most use. `samples` has the accesses that were seen from each.
void judge_use(std::vector<TouchedBlock>& blocks,
               const std::vector<std::vector<MachineFunction::Sighting>>& samples);

}  // namespace kp
