#include "figures/account.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "figures/mpi_time.hpp"

namespace kp {
namespace {

/// The outermost kernel or copy decides, so that a copy keeps the kernel that does it.
Part part_of_self(const Node& node, Part of_parent, bool has_device_wait) {
  if (node.kind == Kind::fence && has_device_wait && is_on_device(node)) return Part::device_wait;
  if (of_parent != Part::other) return of_parent;
  if (is_kernel(node.kind)) return Part::kernels;
  if (is_io(node)) return Part::io;
  return node.kind == Kind::copy ? Part::copies : Part::other;
}

}  // namespace

void Account::add(const Account& other, double factor) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Amount& added = other.parts.at(i);
    const bool is_scaled = factor < 0.999 && added.value > 0;
    parts.at(i).value += added.value * factor;
    parts.at(i).basis =
        std::max({parts.at(i).basis, added.basis, is_scaled ? Basis::estimated : Basis::measured});
  }
}

ByPart<std::string> unmeasured_parts(const Profile& profile) {
  ByPart<std::string> reasons;
  for (const auto& [part, needed] : {std::pair(Part::device_wait, key::kDeviceWait),
                                     {Part::mpi_wait, key::kMpiCalls},
                                     {Part::mpi_transfer, key::kMpiCalls},
                                     {Part::io, key::kIo},
                                     {Part::tools, key::kToolTime}}) {
    if (!profile.knows(needed)) reasons[part] = profile.coverage_of(needed).why;
  }
  for (const auto& [part, needed, kinds] : {std::tuple(Part::kernels, key::kKernels, kKernels),
                                            {Part::copies, key::kCopies, kCopies}}) {
    // Where some were seen, a note says that the figure lacks the others.
    const Coverage seen = profile.coverage_of(needed);
    if (!seen.is_exact() && times_in(profile.tree, kinds)[kRoot] == 0) reasons[part] = seen.why;
  }
  return reasons;
}

std::vector<Account> accounts_by_node(const Profile& profile) {
  const CallTree& tree = profile.tree;
  const ByPart<std::string> unmeasured = unmeasured_parts(profile);
  const auto ranks = static_cast<double>(profile.ranks.size());
  std::vector<Part> parts(tree.size(), Part::other);
  std::vector<double> below(tree.size());
  std::vector<bool> is_estimate(tree.size());
  for (NodeId id = 1; id < tree.size(); ++id) {
    const Node& node = tree[id];
    parts[id] = part_of_self(node, parts[node.parent], unmeasured[Part::device_wait].empty());
    below[node.parent] += node.time;
    if (node.estimated) is_estimate[id] = is_estimate[node.parent] = true;
  }

  const Basis of_tools = profile.coverage_of(key::kToolTime).basis;
  const Basis of_io = profile.coverage_of(key::kIo).basis;
  const bool has_mpi = profile.knows(key::kMpiCalls);
  const std::vector<double> transfers = transfer_times(profile);
  std::vector<Account> accounts(tree.size());
  for (NodeId id = tree.size(); id-- > 0;) {
    const Node& node = tree[id];
    const double self = std::max(node.time - below[id], 0.0);
    const double tools = of_tools == Basis::unknown ? 0 : std::min(node.tool_time, self);
    const double wait = std::min(node.wait_time, self - tools);
    Account own;
    own[parts[id]] = {(self - tools - wait) / ranks,
                      is_estimate[id] ? Basis::estimated : Basis::measured};
    own[Part::device_wait].value += wait / ranks;
    own[Part::tools] = {tools / ranks, of_tools};
    if (has_mpi && is_mpi(node) && !is_io(node)) {
      const double time = std::exchange(own[parts[id]], {}).value;
      const double transfer = std::min(transfers[id] / ranks, time);
      own[Part::mpi_transfer] = {transfer, Basis::estimated};
      own[Part::mpi_wait] = {time - transfer, Basis::estimated};
    }
    own[Part::io].basis = std::max(own[Part::io].basis, of_io);
    for (const PartName& name : kParts) {
      if (!unmeasured[name.part].empty()) own[name.part] = kUnknown;
    }
    accounts[id].add(own);
    if (id == kRoot) break;
    // Estimates, and threads that run side by side, can add up to more than what holds them.
    const double room = tree[node.parent].time;
    accounts[node.parent].add(accounts[id],
                              below[node.parent] > room ? room / below[node.parent] : 1);
  }
  return accounts;
}

}  // namespace kp
