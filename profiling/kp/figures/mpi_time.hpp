// What MPI's calls moved, and how their time splits into moving data and waiting for other ranks.
#pragma once

#include <vector>

#include "figures/amount.hpp"
#include "formats/profile/profile.hpp"
#include "support/mpi/calls.hpp"

namespace kp {

/// Nothing for a node that is no call to MPI.
std::optional<mpi::Role> mpi_role_of(const Node& node);

/// The mean for a rank, of a node of any kind.
Amount bytes_of(const Profile& profile, NodeId id);
/// The messages that a node's calls began.
std::uint64_t messages_of(const Node& node);

/// A rank's time in MPI's calls, but for those for files.
inline double time_in_messages(const RankProfile& rank) { return rank.mpi_time - rank.mpi_io_time; }

/// For each node, the seconds that its calls would have taken had nobody been late, summed over
/// ranks. The quickest call of the same name and size, anywhere in the job, stands for that. Polls
/// only wait.
std::vector<double> transfer_times(const Profile& profile);

/// The waiting that needs no such estimate: by how much each call's mean over the ranks exceeds the
/// quickest rank's time. It is a mean per rank.
double certain_wait(const Profile& profile);

}  // namespace kp
