#include "formats/profile/call_tree.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"

namespace kp {

double CallStatistics::deviation() const {
  return std::sqrt(ratio(squared_deviations, static_cast<double>(count)));
}

void CallStatistics::merge(const CallStatistics& other) {
  if (other.count == 0) return;
  min = count == 0 ? other.min : std::min(min, other.min);
  max = std::max(max, other.max);
  const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  const double shift = other.mean - mean;
  squared_deviations +=
      other.squared_deviations + shift * shift * share * static_cast<double>(count);
  mean += shift * share;
  count += other.count;
}

bool Spread::merge(const Spread& other) {
  if (other.ranks == 0) return false;
  const bool other_leads =
      ranks == 0 || other.max > max || (other.max == max && other.max_rank < max_rank);
  if (other_leads) {
    max = other.max;
    max_rank = other.max_rank;
  }
  min = ranks == 0 ? other.min : std::min(min, other.min);
  sum += other.sum;
  ranks += other.ranks;
  return other_leads;
}

std::string kilobyte_spread_line(const Spread& kilobytes) {
  return formatted("  Max: {:.0f}, Min: {:.0f}, Ave: {:.0f} kB\n", kilobytes.max, kilobytes.min,
                   std::floor(ratio(kilobytes.sum, kilobytes.ranks)));
}

void DeviceUse::merge(const DeviceUse& other) {
  operations += other.operations;
  time += other.time;
  transfer_time += other.transfer_time;
  bytes += other.bytes;
  estimated = estimated || other.estimated;
  // Paths and ranks are seen in the same windows, so their errors need not cancel.
  margin = margin && other.margin ? std::optional(*margin + *other.margin) : std::nullopt;
}

void Lead::merge(const Lead& other) {
  if (other.total == 0) return;
  least = total == 0 ? other.least : std::min(least, other.least);
  total += other.total;
  first += other.first;
}

void Totals::add_untimed(std::uint64_t more, double their_time, double its_margin) {
  if (more == 0) return;
  calls += more;
  time += their_time;
  estimated = true;
  margin = its_margin;
}

void Totals::add_size(const SizeClass& more) {
  const auto place = std::find_if(sizes.begin(), sizes.end(),
                                  [&](const SizeClass& it) { return it.bits >= more.bits; });
  if (place == sizes.end() || place->bits != more.bits) {
    sizes.insert(place, more);
  } else {
    *place = {more.bits, place->calls + more.calls, place->time + more.time,
              std::min(place->least, more.least)};
  }
}

void Totals::merge(const Totals& other) {
  facts.insert(other.facts.begin(), other.facts.end());
  calls += other.calls;
  unfinished += other.unfinished;
  bytes += other.bytes;
  time += other.time;
  timed.merge(other.timed);
  estimated = estimated || other.estimated;
  unlabelled = unlabelled || other.unlabelled;
  margin =
      margin && other.margin ? std::optional(std::hypot(*margin, *other.margin)) : std::nullopt;
  device.merge(other.device);
  tool_time += other.tool_time;
  wait_time += other.wait_time;
  new_blocks += other.new_blocks;
  lead.merge(other.lead);
  for (const SizeClass& size : other.sizes) add_size(size);
  calls_of_unknown_size += other.calls_of_unknown_size;
  if (other.messages) messages = messages.value_or(0) + *other.messages;
  for (const std::string& name : other.devices) {
    const auto place = std::lower_bound(devices.begin(), devices.end(), name);
    if (place == devices.end() || *place != name) devices.insert(place, name);
  }
  for (const auto& [key, metric] : other.metrics) metrics[key].merge(metric);
}

NodeId CallTree::child(NodeId parent, Kind kind, std::string_view name, const CopyRoute* copy) {
  const auto matches = [&](NodeId id) {
    const Node& node = nodes_[id];
    if (node.parent != parent || node.kind != kind || node.name != name) return false;
    if (!node.copy || copy == nullptr) return !node.copy && copy == nullptr;
    return std::tie(node.copy->to_space, node.copy->from_space, node.copy->type) ==
           std::tie(copy->to_space, copy->from_space, copy->type);
  };
  const auto add = [&] {
    // Made first, since `name` and `copy` may point into a node that is about to move.
    Node node;
    node.parent = parent;
    node.kind = kind;
    node.name = name;
    if (copy != nullptr) node.copy = std::make_shared<CopyRoute>(*copy);
    nodes_.push_back(std::move(node));
    return size() - 1;
  };
  return ids_.find_or_add(hash_of(name, parent * kKindCount + index_of(kind)), matches, add).first;
}

NodeId CallTree::add(Node node) {
  const NodeId known = size();
  const NodeId id = node.kind == Kind::root ? kRoot : child_like(node.parent, node);
  if (id == kRoot || id == known) {
    nodes_[id] = std::move(node);
  } else {
    nodes_[id].merge(node);
    nodes_[id].first_rank_calls += node.first_rank_calls;
  }
  return id;
}

void CallTree::assign_to_rank(int rank) {
  const std::vector<double> self = self_times();
  for (NodeId id = kRoot; id < size(); ++id) {
    Node& node = nodes_[id];
    node.rank_time = Spread::of(node.time, rank);
    node.rank_self = Spread::of(self[id], rank);
    node.rank_device = Spread::of(node.device.time, rank);
    node.rank_quickest = Spread::of(node.timed.min, rank);
    node.first_rank = rank;
    node.first_rank_calls = node.calls;
  }
}

std::vector<NodeId> CallTree::merge(const CallTree& other,
                                    const std::map<NodeId, std::string>& names) {
  std::vector<NodeId> moved(other.size(), kRoot);
  for (NodeId id = kRoot; id < other.size(); ++id) {
    const Node& theirs = other[id];
    if (const auto name = names.find(id); name != names.end()) {
      moved[id] = child(moved[theirs.parent], theirs.kind, name->second);
    } else if (id != kRoot) {
      moved[id] = child_like(moved[theirs.parent], theirs);
    }
    Node& ours = nodes_[moved[id]];
    if (ours.rank_time.ranks == 0 || theirs.first_rank < ours.first_rank) {
      ours.first_rank = theirs.first_rank;
      ours.first_rank_calls = theirs.first_rank_calls;
    }
    // Ranks with one seed sample the same launches, so their errors need not cancel.
    const double widest_margin = ours.margin.value_or(0) + theirs.margin.value_or(0);
    ours.merge(theirs);
    if (ours.margin) ours.margin = widest_margin;
    ours.rank_time.merge(theirs.rank_time);
    ours.rank_self.merge(theirs.rank_self);
    ours.rank_device.merge(theirs.rank_device);
    ours.rank_quickest.merge(theirs.rank_quickest);
  }
  return moved;
}

std::vector<std::vector<NodeId>> CallTree::children() const {
  std::vector<std::vector<NodeId>> below(size());
  for (NodeId id = 1; id < size(); ++id) below[nodes_[id].parent].push_back(id);
  std::vector<double> times(size());  // Side by side, where the nodes would miss the cache.
  for (NodeId id = 1; id < size(); ++id) times[id] = nodes_[id].time;
  for (std::vector<NodeId>& siblings : below) {
    std::sort(siblings.begin(), siblings.end(), [&](NodeId a, NodeId b) {
      return std::tie(times[b], nodes_[a].name, nodes_[a].kind, a) <
             std::tie(times[a], nodes_[b].name, nodes_[b].kind, b);
    });
  }
  return below;
}

std::vector<double> CallTree::self_times() const {
  std::vector<double> self(size());
  for (NodeId id = kRoot; id < size(); ++id) {
    self[id] = nodes_[id].time;
    if (id != kRoot) self[nodes_[id].parent] -= nodes_[id].time;
  }
  for (double& time : self) time = std::max(time, 0.0);
  return self;
}

std::vector<double> CallTree::inclusive_device_times() const {
  std::vector<double> times(size());
  for (NodeId id = size(); id-- > 0;) {
    times[id] += nodes_[id].device.time;
    if (id != kRoot) times[nodes_[id].parent] += times[id];
  }
  return times;
}

double CallTree::whole_time() const {
  double top_level = 0;
  for (NodeId id = 1; id < size(); ++id) {
    if (nodes_[id].parent == kRoot) top_level += nodes_[id].time;
  }
  return std::max(top_level, nodes_[kRoot].time);
}

std::vector<NodeId> CallTree::label_numbers() const {
  HashIndex<NodeId> firsts;
  firsts.reserve(size());
  std::vector<NodeId> numbers(size());
  for (NodeId id = 1; id < size(); ++id) {
    const Node& node = nodes_[id];
    const auto matches = [&](NodeId first) {
      return nodes_[first].kind == node.kind && nodes_[first].name == node.name;
    };
    numbers[id] = firsts.find_or_add(hash_of(node.name), matches, [&] { return id; }).first;
  }
  return numbers;
}

std::vector<std::string> CallTree::path_to(NodeId id) const {
  std::vector<std::string> names;
  for (; id != kRoot && names.size() < 128; id = nodes_[id].parent)
    names.push_back(nodes_[id].name);
  if (id != kRoot) names.emplace_back("...");
  std::reverse(names.begin(), names.end());
  return names;
}

}  // namespace kp
