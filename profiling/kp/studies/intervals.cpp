// Two profiles of one run, as the two stretches of it that they tell apart.
#include <algorithm>
#include <cmath>

#include "figures/report.hpp"
#include "render/names.hpp"
#include "render/units.hpp"
#include "runtime/base/text.hpp"
#include "studies/diff.hpp"

namespace kp {
namespace {

/// Adds `factor` times the other's figures, as far as a diff reads them. None goes below zero.
void add_scaled(Totals& ours, const Totals& other, double factor) {
  const auto add = [&](double& sum, double more) { sum = std::max(sum + factor * more, 0.0); };
  const auto add_count = [&](std::uint64_t& sum, std::uint64_t more) {
    auto exact = static_cast<double>(sum);
    add(exact, static_cast<double>(more));
    sum = static_cast<std::uint64_t>(std::min(std::round(exact), 1e19));
  };
  add_count(ours.calls, other.calls);
  add_count(ours.bytes, other.bytes);
  add(ours.time, other.time);
  add(ours.tool_time, other.tool_time);
  add(ours.device.time, other.device.time);
  for (const auto& [key, theirs] : other.metrics) {
    if (theirs.combine == Combine::sum) ours.metrics[key].value += factor * theirs.value;
  }
  for (SizeClass& size : ours.sizes) {
    for (const SizeClass& theirs : other.sizes) {
      if (theirs.bits != size.bits) continue;
      add_count(size.calls, theirs.calls);
      add(size.time, theirs.time);
    }
  }
  ours.timed.min = 0;  // An interval's quickest call is not known.
}

/// The longest path that is called again and again in both.
std::optional<NodeId> common_step(const Profile& first, const CallTree& second,
                                  const std::vector<NodeId>& in_second) {
  const std::uint64_t least_calls = 2 * first.ranks.size();
  const auto length = [&](NodeId id) {
    return std::max(second[in_second[id]].time, second[in_second[id]].device.time);
  };
  std::optional<NodeId> step;
  for (NodeId id = 1; id < first.tree.size(); ++id) {
    const bool repeats = std::min(first.tree[id].calls, second[in_second[id]].calls) >= least_calls;
    if (repeats && contains(kRegions | kKernels, first.tree[id].kind) &&
        (!step || length(id) > length(*step)))
      step = id;
  }
  return step;
}

void scale_to_second(CallTree& first, const CallTree& second, const std::vector<NodeId>& in_second,
                     double factor) {
  std::vector<double> recurring_self = first.self_times();
  std::vector<double> below(first.size());
  for (NodeId id = first.size(); id-- > 0;) {
    Node& node = first[id];
    const Node& later = second[in_second[id]];
    const bool is_always_open = later.calls == 0 && later.time > 0;
    const double scale = later.calls > 0 || is_always_open ? factor : 0;
    add_scaled(node, Totals(node), scale - 1);
    if (is_always_open) {
      node.calls = 0;
      node.time = below[id] + factor * std::max(recurring_self[id], 0.0);
      node.tool_time = later.tool_time;
    }
    if (id == kRoot) break;
    below[node.parent] += node.time;
    recurring_self[node.parent] -= node.lead.first;
  }
}

}  // namespace

std::optional<Comparison> compare_intervals(const Program& before, const Program& after,
                                            double tolerance) {
  const bool is_backwards = run_time_of(after).value < run_time_of(before).value;
  const Program& earlier = is_backwards ? after : before;
  const Program& later = is_backwards ? before : after;
  if (!is_checkpoint_of(earlier, later)) return std::nullopt;
  const Profile& old = *earlier.profile;
  const double split = run_time_of(earlier).value;
  const double end = run_time_of(later).value;

  std::vector<Program> old_side{before};
  std::vector<Program> new_side{after};
  // Up to the earlier profile, and from there to the later.
  Profile& first = *(is_backwards ? new_side : old_side)[0].profile;
  Profile& second = *(is_backwards ? old_side : new_side)[0].profile;
  std::vector<NodeId> in_second(old.tree.size(), kRoot);
  for (NodeId id = kRoot; id < old.tree.size(); ++id) {
    const Node& node = old.tree[id];
    if (id != kRoot) in_second[id] = second.tree.child_like(in_second[node.parent], node);
    add_scaled(second.tree[in_second[id]], node, -1);
  }
  const std::optional<NodeId> step = common_step(old, second.tree, in_second);
  const auto calls_in = [&](const Node& node) {
    return static_cast<double>(node.calls) / static_cast<double>(old.ranks.size());
  };
  const double factor = step ? calls_in(second.tree[in_second[*step]]) / calls_in(old.tree[*step])
                             : (end - split) / split;
  scale_to_second(first.tree, second.tree, in_second, factor);
  for (std::size_t rank = 0; rank < old.ranks.size(); ++rank) {
    std::optional<double>& at_first = first.ranks[rank].time_without_core;
    std::optional<double>& since = second.ranks[rank].time_without_core;
    if (!at_first || !since) continue;
    *since = std::max(*since - *at_first, 0.0);
    *at_first *= factor;
  }

  const std::string note = formatted(
      "These are two profiles of one run, so its first {} are compared with the next {}. The first "
      "are without their set-up, and scaled {}. Peaks are those since the start.",
      time_text(split), time_text(end - split),
      step ? formatted("from {} to {} calls of \"{}\"", count_text(calls_in(old.tree[*step])),
                       count_text(calls_in(second.tree[in_second[*step]])),
                       shortened(functor_name(old.tree[*step].name), 48))
           : "to the same length, since no loop runs in both");
  Comparison comparison = compare(old_side, new_side, tolerance);
  comparison.notes.insert(comparison.notes.begin(), note);
  return comparison;
}

}  // namespace kp
