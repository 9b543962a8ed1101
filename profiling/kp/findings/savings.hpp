#pragma once

#include <limits>
#include <vector>

#include "figures/report.hpp"

namespace kp {

/// A region, or the top level.
inline bool holds_host_work(const Node& node) {
  return node.kind == Kind::region || node.kind == Kind::root;
}

/// The seconds that a cure could still save at each path, as means per rank. Rules take their
/// stakes from here, so that none is claimed twice and none exceeds what was measured.
///
/// A path starts with its self time less the tools' part. Where a GPU timed its own work, only the
/// seconds in which it was idle count: while it works, the host's time costs nothing.
class Savings {
 public:
  explicit Savings(const ProgramReport& report);

  double left_at(NodeId id) const { return left_[id]; }
  /// Returns what there was to take.
  double take(NodeId id, double most = std::numeric_limits<double>::infinity());
  /// Takes `share` of what is left at `id` and below it, on the host and on the device.
  double take_whole(NodeId id, double share);
  /// Takes from the device's time at `id` itself.
  double take_on_device(NodeId id, double most);
  /// Takes, from the self time of `id`, the part that counts of a stretch of `seconds` there.
  double take_stretch(NodeId id, double seconds) { return take(id, seconds * counting_[id]); }
  /// Takes from its parent what Kokkos spends round each call of `id`.
  double take_overhead(NodeId id);

  const std::vector<NodeId>& children(NodeId id) const { return children_[id]; }

 private:
  const ProgramReport* report_;
  std::vector<std::vector<NodeId>> children_;
  std::vector<double> left_;
  std::vector<double> left_on_device_;
  std::vector<double> counting_;  // The share of each path's self time that it started with.
};

}  // namespace kp
