#include "comparison.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

using What = Change::What;

constexpr double kTinySeconds = 0.005;
constexpr double kTinyShare = 0.01;
constexpr double kTinyBytes = 1U << 20U;
constexpr double kBeyondAnyNoise = 1.0;  // Twice the time.

/// One figure over the runs of a side. Noise only ever adds time, so the least is the truest.
class Readings {
 public:
  void add(double value) {
    values_.insert(std::upper_bound(values_.begin(), values_.end(), value), value);
  }
  bool empty() const { return values_.empty(); }
  double least() const { return empty() ? 0 : values_.front(); }
  double median() const { return empty() ? 0 : values_[(values_.size() - 1) / 2]; }
  double scatter() const { return median() - least(); }

 private:
  std::vector<double> values_;
};

struct NodeReadings {
  Readings time, self, fastest_call, margin, device_time, calls, bytes;
};

struct Side {
  std::vector<NodeReadings> nodes;  // By node of the joint tree.
  std::map<std::string, Readings> peaks;
};

Side read_side(const std::vector<Profile>& runs, CallTree& joint) {
  Side side;
  for (const Profile& run : runs) {
    const std::vector<NodeId> moved = joint.merge(run.tree);
    side.nodes.resize(joint.size());
    const auto ranks = static_cast<double>(run.ranks.size());
    const std::vector<double> self = run.tree.self_times();
    for (NodeId id = kRoot; id < run.tree.size(); ++id) {
      const Node& node = run.tree[id];
      NodeReadings& readings = side.nodes[moved[id]];
      readings.time.add(node.time / ranks);
      readings.self.add(self[id] / ranks);
      readings.fastest_call.add(node.timed.min);
      readings.margin.add(node.margin.value_or(node.time) / ranks);
      readings.device_time.add(node.device.time / ranks);
      readings.calls.add(static_cast<double>(node.calls) / ranks);
      readings.bytes.add(static_cast<double>(node.bytes) / ranks);
    }
    for (const SpaceProfile& space : run.spaces)
      side.peaks[space.name].add(static_cast<double>(space.peak.bytes));
  }
  return side;
}

class Comparison {
 public:
  Comparison(const std::vector<Profile>& before, const std::vector<Profile>& after,
             double tolerance)
      : before_(read_side(before, joint_)),
        after_(read_side(after, joint_)),
        tolerance_(tolerance) {
    before_.nodes.resize(joint_.size());
    tiny_ = std::max(kTinySeconds, kTinyShare * before_.nodes[kRoot].time.least());
    find_steady_changes();
  }

  std::vector<Change> changes() {
    for (NodeId id = kRoot; id < joint_.size(); ++id) compare_node(id);
    for (const auto& [space, peak] : after_.peaks) before_.peaks[space];
    for (const auto& [space, peak] : before_.peaks) {
      if (differs(peak, after_.peaks[space], kTinyBytes))
        add(What::peak_memory, space, peak, after_.peaks[space]);
    }
    std::stable_sort(changes_.begin(), changes_.end(), [](const Change& a, const Change& b) {
      return std::tuple(!a.is_regression, a.what, -std::abs(a.after - a.before)) <
             std::tuple(!b.is_regression, b.what, -std::abs(b.after - b.before));
    });
    return std::move(changes_);
  }

 private:
  // A busy machine slows many calls, but rarely a kernel's fastest. So a kernel's change counts as
  // steady as far as its calls and its fastest call bear it out; a region's is that of its parts.
  void find_steady_changes() {
    steady_.resize(joint_.size());
    for (NodeId id = joint_.size(); id-- > 0;) {
      const NodeReadings& old = before_.nodes[id];
      const NodeReadings& now = after_.nodes[id];
      const double change = now.time.least() - old.time.least();
      const double old_floor = old.calls.median() * old.fastest_call.least();
      if (contains(kRegions | bit(Kind::root), joint_[id].kind) || old_floor == 0) {
        steady_[id] += now.self.least() - old.self.least();
      } else {
        const double growth = now.calls.median() * now.fastest_call.least() / old_floor - 1;
        steady_[id] =
            std::clamp(growth * old.time.least(), std::min(change, 0.0), std::max(change, 0.0));
      }
      if (id != kRoot) steady_[joint_[id].parent] += steady_[id];
    }
  }

  bool differs(const Readings& old, const Readings& now, double tiny) const {
    const double change = std::abs(now.least() - old.least());
    return change > tolerance_ * old.least() && change >= tiny &&
           change > old.scatter() + now.scatter();
  }

  bool time_differs(NodeId id) const {
    const NodeReadings& old = before_.nodes[id];
    const NodeReadings& now = after_.nodes[id];
    const double change = now.time.least() - old.time.least();
    if (std::abs(change) <= tolerance_ * old.time.least()) return false;
    if (std::abs(change) < std::max(tiny_, std::hypot(old.margin.least(), now.margin.least())))
      return false;
    const bool is_steady =
        (change > 0 ? steady_[id] : -steady_[id]) > tolerance_ * old.time.least();
    const bool is_gross =
        std::abs(change) > kBeyondAnyNoise * std::min(old.time.least(), now.time.least());
    // One call says nothing of its own noise; only repeated runs can.
    const bool is_repeated =
        old.calls.median() > 1 || std::abs(change) > old.time.scatter() + now.time.scatter();
    return (is_steady || is_gross) && is_repeated;
  }

  void add(What what, const std::string& place, const Readings& old, const Readings& now) {
    const bool can_regress = what != What::calls && what != What::added && what != What::removed;
    changes_.push_back(
        {what, place, old.least(), now.least(), can_regress && now.least() > old.least()});
  }

  void compare_node(NodeId id) {
    const NodeReadings& old = before_.nodes[id];
    const NodeReadings& now = after_.nodes[id];
    const auto note = [&](What what, const Readings& a, const Readings& b) {
      add(what, id == kRoot ? "(whole run)" : joined(joint_.path_to(id), " / "), a, b);
    };
    const bool is_transfer = joint_[id].copy && joint_[id].copy->type == CopyType::transfer;
    if (is_transfer && differs(old.bytes, now.bytes, kTinyBytes))
      note(What::bytes_copied, old.bytes, now.bytes);
    if (old.calls.empty() || now.calls.empty()) {
      const Side& other = old.calls.empty() ? before_ : after_;
      const bool is_outermost = !other.nodes[joint_[id].parent].calls.empty();
      if (is_outermost) note(old.calls.empty() ? What::added : What::removed, old.time, now.time);
      return;
    }
    if (time_differs(id)) note(What::time, old.time, now.time);
    if (old.device_time.least() > 0 && differs(old.device_time, now.device_time, tiny_)) {
      note(What::device_time, old.device_time, now.device_time);
    }
    if (differs(old.calls, now.calls, 0)) note(What::calls, old.calls, now.calls);
  }

  CallTree joint_;
  Side before_;
  Side after_;
  double tolerance_;
  double tiny_ = 0;
  std::vector<double> steady_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> compare(const std::vector<Profile>& before, const std::vector<Profile>& after,
                            double tolerance) {
  return Comparison(before, after, tolerance).changes();
}

}  // namespace kp
