#include "studies/side.hpp"

#include <algorithm>
#include <set>

#include "figures/measurements.hpp"
#include "figures/trends.hpp"
#include "render/names.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

/// What was added path by path is compared where it was added, and for the whole run.
void read_measures(const Profile& run, const std::vector<NodeId>& moved, Side& side) {
  for (const auto& [key, measure] : run.measures) {
    side.measures[key].measure = static_cast<const Measure&>(measure);
    ++side.measures[key].runs;
  }
  const Metrics of_the_run = inclusive_metrics(run)[kRoot];
  for (NodeId id = kRoot; id < run.tree.size(); ++id) {
    const Measurements values(run, id == kRoot ? of_the_run : run.tree[id].metrics,
                              run.tree[id].estimated);
    for (const auto& [key, value] : values.all()) {
      MeasureReadings& readings = side.measures[key];
      readings.by_node[moved[id]].add(value.value);
      readings.basis = std::max(readings.basis, value.basis);
    }
  }
}

void read_run(const Profile& run, CallTree& joint, Side& side) {
  const std::vector<NodeId> moved = joint.merge(run.tree);
  side.nodes.resize(joint.size());
  const auto ranks = static_cast<double>(run.ranks.size());
  const std::vector<double> self = run.tree.self_times();
  const bool has_device_times = run.knows(key::kDeviceTime);
  for (NodeId id = kRoot; id < run.tree.size(); ++id) {
    const Node& node = run.tree[id];
    NodeReadings& readings = side.nodes[moved[id]];
    readings.time.add(node.time / ranks);
    readings.self.add(self[id] / ranks);
    readings.fastest_call.add(node.timed.min);
    readings.margin.add(node.margin.value_or(node.time) / ranks);
    readings.device_time.add(node.device.time / ranks);
    readings.device_margin.add(node.device.margin.value_or(node.device.time) / ranks);
    readings.calls.add(static_cast<double>(node.calls) / ranks);
    readings.bytes.add(static_cast<double>(node.bytes) / ranks);
    readings.basis = std::max(readings.basis, basis_of(node.never_sampled(), node.estimated));
    readings.device_basis =
        std::max(readings.device_basis,
                 basis_of(node.device.is_unknown() || !has_device_times, node.device.estimated));
  }
  read_measures(run, moved, side);
  const bool times_launches = run.timing == Timing::unfenced || run.timing == Timing::device;
  (times_launches ? side.has_launch_times : side.has_work_times) = true;
  side.has_all_allocations = side.has_all_allocations &&
                             run.coverage_of(key::kAllocations).is_exact() &&
                             run.knows(key::kFrees);
  for (const SpaceProfile& space : run.spaces)
    side.peaks[space.name].add(static_cast<double>(space.peak.bytes));
  // Every rank may have waited for the one that had no core.
  if (const std::optional<double> displaced = time_without_core(run)) {
    side.displaced.add(*displaced);
    side.displaced_share.add(std::min(ratio(*displaced, run.tree[kRoot].time / ranks), 1.0));
  }
  const Account account = accounts_by_node(run)[kRoot];
  for (const PartName& name : kParts) {
    side.account[name.part].add(account[name.part].value);
    side.basis[name.part] = std::max(side.basis[name.part], account[name.part].basis);
  }
}

}  // namespace

Side side_of(const std::vector<Program>& runs, CallTree& joint) {
  Side side;
  for (const Program& run : runs) read_run(*run.profile, joint, side);
  return side;
}

std::vector<std::string> other_differences(const std::vector<Program>& before,
                                           const std::vector<Program>& after) {
  using Trait = std::string (*)(const Profile&);
  const std::vector<std::pair<const char*, Trait>> traits{
      {"ranks", [](const Profile& it) { return std::to_string(it.ranks.size()); }},
      {"host threads",
       [](const Profile& it) {
         return it.ranks[0].threads > 0 ? std::to_string(it.ranks[0].threads) : "";
       }},
      {"how kernels were timed",
       [](const Profile& it) {
         return std::string(name_of(it.timing)) + (it.sampled ? " and sampled" : "") +
                (it.gpu.has_gaps() ? " in windows" : "");
       }},
      {"the kernels that were seen",
       [](const Profile& it) {
         return std::string(it.coverage_of(key::kKernels).is_exact() ? "all" : "some");
       }},
      {"their tags", [](const Profile& it) { return it.tags.empty() ? "none" : text_of(it.tags); }},
      {"their commands", [](const Profile& it) { return in_quotes(joined(it.command, " ")); }}};
  const auto values = [](const std::vector<Program>& runs, Trait trait) {
    std::set<std::string> distinct;
    for (const Program& run : runs) distinct.insert(trait(*run.profile));
    return joined({distinct.begin(), distinct.end()}, " or ");
  };
  std::vector<std::string> notes;
  for (const auto& [name, trait] : traits) {
    const std::string old = values(before, trait);
    const std::string now = values(after, trait);
    if (old != now && !old.empty() && !now.empty())
      notes.push_back(formatted("The sides differ in {}: {} before, {} after.", name, old, now));
  }
  return notes;
}

}  // namespace kp
