#include "figures/account.hpp"

#include <algorithm>
#include <utility>

#include "figures/mpi_time.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

using Basis = Amount::Basis;

std::string why_no_device_wait(const Profile& profile) {
  if (!uses_a_device(profile)) return {};
  if (profile.timing == Timing::fenced)
    return "each kernel was fenced, so the waiting is in the kernels' time";
  if (profile.sampled) return "the sampler holds back the fences between kernels";
  return reports_no_fences(profile) ? "Kokkos 3.4 reports no fences" : "";
}

std::string why_no_mpi(const Profile& profile) {
  if (profile.has_mpi) return {};
  if (std::count(profile.chain.begin(), profile.chain.end(), "mpi-profiler") == 0)
    return "MPI was not measured";
  return "MPI was not measured, since no call reached the tools; they cannot where it is linked "
         "statically";
}

/// The outermost kernel or copy decides, so that a copy keeps the kernel that does it.
Part part_of_self(const Node& node, Part of_parent, bool has_device_wait) {
  if (node.kind == Kind::fence && has_device_wait && is_on_device(node)) return Part::device_wait;
  if (of_parent != Part::other) return of_parent;
  if (is_kernel(node.kind)) return Part::kernels;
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

bool is_a_device(const std::string& name) {
  return !starts_with(name, "Serial:") && !starts_with(name, "OpenMP:") &&
         !starts_with(name, "Threads:");
}

bool is_on_device(const Node& node) {
  return std::any_of(node.devices.begin(), node.devices.end(), is_a_device);
}

bool uses_a_device(const Profile& profile) {
  for (NodeId id = 1; id < profile.tree.size(); ++id) {
    if (is_on_device(profile.tree[id])) return true;
  }
  return !profile.devices.empty();
}

bool reports_no_fences(const Profile& profile) {
  const auto version = profile.metadata.find("Kokkos Version");
  const int release = version != profile.metadata.end() ? release_number(version->second) : 0;
  return release > 0 && release < 305;
}

ByPart<std::string> unmeasured_parts(const Profile& profile) {
  ByPart<std::string> reasons;
  reasons[Part::device_wait] = why_no_device_wait(profile);
  reasons[Part::mpi_wait] = reasons[Part::mpi_transfer] = why_no_mpi(profile);
  for (const auto& [part, kinds] : {std::pair(Part::kernels, kKernels), {Part::copies, kCopies}}) {
    // Where some were seen, a note says that the figure lacks the others.
    if (profile.missed && (profile.missed->lost & kinds) != 0 &&
        times_in(profile.tree, kinds)[kRoot] == 0)
      reasons[part] = "the program took Kokkos's callbacks for itself";
  }
  if (profile.tool_time == ToolTime::unknown)
    reasons[Part::tools] = "the profile does not record it";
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

  const std::vector<double> transfers = transfer_times(profile);
  std::vector<Account> accounts(tree.size());
  for (NodeId id = tree.size(); id-- > 0;) {
    const Node& node = tree[id];
    const double self = std::max(node.time - below[id], 0.0);
    const double tools =
        profile.tool_time == ToolTime::unknown ? 0 : std::min(node.tool_time, self);
    Account own;
    own[parts[id]] = {(self - tools) / ranks, is_estimate[id] ? Basis::estimated : Basis::measured};
    own[Part::tools] = {tools / ranks, profile.tool_time == ToolTime::measured ? Basis::measured
                                                                               : Basis::estimated};
    if (profile.has_mpi && is_mpi(node)) {
      const double time = std::exchange(own[parts[id]], {}).value;
      const double transfer = std::min(transfers[id] / ranks, time);
      own[Part::mpi_transfer] = {transfer, Basis::estimated};
      own[Part::mpi_wait] = {time - transfer, Basis::estimated};
    }
    for (const PartName& name : kParts) {
      if (!unmeasured[name.part].empty()) own[name.part] = {0, Basis::unknown};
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
