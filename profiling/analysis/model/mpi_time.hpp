// Splits the time in MPI into moving data and waiting for other ranks.
#pragma once

#include <vector>

#include "mpi/calls.hpp"
#include "profile/profile.hpp"

namespace kp {

/// Nothing for a node that is no call to MPI.
std::optional<mpi::Role> mpi_role_of(const Node& node);

/// For each node, the seconds that its calls would have taken had nobody been late, summed over
/// ranks. The quickest call of the same name and size, anywhere in the job, stands for that. Polls
/// only wait, and I/O only transfers.
std::vector<double> transfer_times(const Profile& profile);

/// The waiting that needs no such estimate: by how much each call's mean over the ranks exceeds the
/// quickest rank's time. It is a mean per rank.
double certain_wait(const Profile& profile);

}  // namespace kp
