#include "figures/mpi_time.hpp"

#include <algorithm>
#include <map>

namespace kp {

std::optional<mpi::Role> mpi_role_of(const Node& node) {
  const mpi::Call* call = is_mpi(node) ? mpi::call_named(node.name) : nullptr;
  return call != nullptr ? std::optional(call->role) : std::nullopt;
}

Amount bytes_of(const Profile& profile, NodeId id) {
  const Node& node = profile.tree[id];
  return {static_cast<double>(node.bytes) / static_cast<double>(profile.ranks.size()),
          node.calls_of_unknown_size == 0 ? Basis::measured : Basis::unknown};
}

std::uint64_t messages_of(const Node& node) { return node.messages.value_or(node.calls); }

std::vector<double> transfer_times(const Profile& profile) {
  const CallTree& tree = profile.tree;
  std::map<std::pair<std::string_view, int>, double> quickest;
  for (NodeId id = 1; id < tree.size(); ++id) {
    for (const SizeClass& size : tree[id].sizes) {
      double& least = quickest.try_emplace({tree[id].name, size.bits}, size.least).first->second;
      least = std::min(least, size.least);
    }
  }
  std::vector<double> times(tree.size());
  for (NodeId id = 1; id < tree.size(); ++id) {
    const std::optional<mpi::Role> role = mpi_role_of(tree[id]);
    if (role == mpi::Role::poll) continue;
    for (const SizeClass& size : tree[id].sizes)
      times[id] += static_cast<double>(size.calls) * quickest[{tree[id].name, size.bits}];
  }
  return times;
}

double certain_wait(const Profile& profile) {
  const std::vector<double> transfers = transfer_times(profile);
  const auto ranks = static_cast<double>(profile.ranks.size());
  double wait = 0;
  for (NodeId id = 1; id < profile.tree.size(); ++id) {
    const Node& node = profile.tree[id];
    if (!is_mpi(node) || is_io(node) || node.rank_time.ranks == 0) continue;
    const double excess = node.time - node.rank_time.min * node.rank_time.ranks;
    wait += std::max(std::min(excess, node.time - transfers[id]), 0.0) / ranks;
  }
  return wait;
}

}  // namespace kp
