#include "formats/profile/profile.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "formats/profile/lambdas.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

void add_moved(std::vector<ViewGroup>& ours, const std::vector<ViewGroup>& theirs,
               const std::vector<NodeId>& moved) {
  for (const ViewGroup& group : theirs) ours.emplace_back(group).node = moved[group.node];
}

void merge_space(SpaceProfile& ours, const SpaceProfile& theirs, const std::vector<NodeId>& moved) {
  if (ours.rank_peak.merge(theirs.rank_peak)) {
    ours.peak = theirs.peak;
    ours.peak.node = moved[theirs.peak.node];
    for (ViewGroup& view : ours.peak.views) view.node = moved[view.node];
    if (ours.peak.replaced) ours.peak.replaced->node = ours.peak.node;
  }
  add_moved(ours.allocations, theirs.allocations, moved);
  combine(ours.allocations);
  add_moved(ours.unfreed, theirs.unfreed, moved);
  combine(ours.unfreed);
  ours.unknown_frees += theirs.unknown_frees;
}

void adopt_description(Profile& ours, const Profile& theirs) {
  ours.identity = theirs.identity;
  ours.command = theirs.command;
  ours.tags = theirs.tags;
  ours.chain = theirs.chain;
  ours.metadata = theirs.metadata;
  ours.pid = theirs.pid;
  ours.started = theirs.started;
  ours.timing = theirs.timing;
  ours.coverage = theirs.coverage;
  ours.missed = theirs.missed;
}

/// The least trustworthy rank speaks for all. A Measure, though, is of the ranks that have it.
void merge_coverage(Profile& ours, const Profile& theirs) {
  for (const auto& [key, seen] : theirs.coverage) ours.coverage.emplace(key, seen);
  for (const auto& [key, declaration] : theirs.measures) {
    const auto [known, is_new] = ours.measures.emplace(key, declaration);
    if (!is_new) known->second.merge(declaration);
    if (is_new) ours.coverage[key] = theirs.coverage_of(key);
  }
  for (auto& [key, seen] : ours.coverage) {
    if (ours.measures.count(key) == 0 || theirs.measures.count(key) != 0)
      seen.merge(theirs.coverage_of(key));
  }
}

}  // namespace

void combine(std::vector<ViewGroup>& groups) {
  const auto place = [](const ViewGroup& group) { return std::tie(group.node, group.label); };
  std::sort(groups.begin(), groups.end(),
            [&](const ViewGroup& a, const ViewGroup& b) { return place(a) < place(b); });
  std::vector<ViewGroup> distinct;
  for (ViewGroup& group : groups) {
    if (!distinct.empty() && place(distinct.back()) == place(group)) {
      distinct.back().count += group.count;
      distinct.back().bytes += group.bytes;
      distinct.back().time += group.time;
    } else {
      distinct.push_back(std::move(group));
    }
  }
  std::stable_sort(distinct.begin(), distinct.end(),
                   [](const ViewGroup& a, const ViewGroup& b) { return a.bytes > b.bytes; });
  groups = std::move(distinct);
}

void CounterProfile::merge(const CounterProfile& other) {
  if (count == 0) {
    *this = other;
    return;
  }
  count += other.count;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  const double share = ratio(static_cast<double>(other.count), static_cast<double>(count));
  mean = std::clamp(mean * (1 - share) + other.mean * share, min, std::max(min, max));
}

void DeviceProfile::merge(const DeviceProfile& other) {
  ranks += other.ranks;
  busy += other.busy;
  span += other.span;
  unattributed += other.unattributed;
  dropped += other.dropped;
  estimated = estimated || other.estimated;
}

void Warning::merge(const Warning& other) {
  first_rank = count == 0 ? other.first_rank : std::min(first_rank, other.first_rank);
  count += other.count;
  ranks += other.ranks;
}

Coverage Profile::coverage_of(const std::string& key) const {
  const auto found = coverage.find(key);
  return found != coverage.end() ? found->second : Coverage{Basis::unknown, "it was not recorded"};
}

bool Profile::declare(const Measure& measure, const Coverage& seen) {
  const Declaration declaration{measure, static_cast<std::uint32_t>(ranks.size())};
  return coverage.emplace(measure.key, seen).second &&
         measures.emplace(measure.key, declaration).second;
}

void Profile::add(const Measure& measure, NodeId id, double value, std::uint64_t calls) {
  const double weight = std::max(static_cast<double>(calls), 1.0);
  if (std::isfinite(value)) tree[id].metrics[measure.key].merge({value, weight, measure.combine});
}

void Profile::count_global_fences_once() {
  for (NodeId id = 1; id < tree.size(); ++id) {
    Node& node = tree[id];
    if (node.kind != Kind::fence) continue;
    std::set<std::string> back_ends;
    for (const std::string& device : node.devices)
      back_ends.insert(device.substr(0, device.find(':')));
    if (back_ends.size() < 2 || node.calls % back_ends.size() != 0) continue;
    node.calls /= back_ends.size();
    node.first_rank_calls /= back_ends.size();
  }
}

void Profile::complete() {
  count_global_fences_once();
  RankProfile& rank = ranks[0];
  rank.kernel_time = times_in(tree, kKernels)[kRoot];
  std::set<std::string> used;
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (is_mpi(tree[id])) rank.mpi_time += tree[id].time;
    if (is_mpi(tree[id]) && is_io(tree[id])) rank.mpi_io_time += tree[id].time;
    if (is_kernel(tree[id].kind)) used.insert(tree[id].devices.begin(), tree[id].devices.end());
  }
  rank.devices.assign(used.begin(), used.end());
  tree.assign_to_rank(rank.rank);
  for (SpaceProfile& space : spaces) {
    for (auto* groups : {&space.peak.views, &space.unfreed, &space.allocations}) combine(*groups);
  }
}

bool Profile::has_failed() const {
  return has_no_figures() || std::any_of(ends.begin(), ends.end(), [&](const End& it) {
           if (it.cause == Cause::exit || it.cause == Cause::quick_exit) return it.status != 0;
           return is_partial() && it.cause != Cause::signal;
         });
}

void Profile::add_end(End end) {
  constexpr std::size_t kMostViews = 8;
  if (end.cause == Cause::killed || !end.exception.empty()) {
    for (const SpaceProfile& space : spaces) {
      std::vector<ViewGroup> live = space.unfreed;
      combine(live);
      for (std::size_t i = 0; i < std::min(live.size(), kMostViews); ++i)
        end.views.push_back({space.name, live[i]});
    }
    std::stable_sort(end.views.begin(), end.views.end(),
                     [](const auto& a, const auto& b) { return a.group.bytes > b.group.bytes; });
    end.views.resize(std::min(end.views.size(), kMostViews));
  }
  ends = {std::move(end)};
}

void MissedEvents::merge(const MissedEvents& other) {
  was_paused = was_paused || other.was_paused;
  interrupted |= other.interrupted;
  interrupted_time = std::max(interrupted_time, other.interrupted_time);
  lost |= other.lost;
}

void Overhead::merge(const Overhead& other) {
  budget = std::max(budget, other.budget);
  counting_time += other.counting_time;
  if (exacting_tool.empty()) exacting_tool = other.exacting_tool;
}

void Profile::merge(const Profile& other) {
  if (ranks.empty()) adopt_description(*this, other);
  merge_coverage(*this, other);
  if (other.timing == Timing::unfenced) timing = other.timing;
  if (other.ending != Occasion::finalize && !is_partial()) ending = other.ending;
  if (other.missed) (missed ? *missed : missed.emplace()).merge(*other.missed);
  if (other.overhead) (overhead ? *overhead : overhead.emplace()).merge(*other.overhead);
  sampled = sampled || other.sampled;
  rank_count = std::max(rank_count, other.rank_count);
  ranks.insert(ranks.end(), other.ranks.begin(), other.ranks.end());

  constexpr std::size_t kMostWarnings = 100;  // Their texts may differ on every rank.
  for (const auto& [text, warning] : other.warnings) {
    if (warnings.size() < kMostWarnings || warnings.count(text) != 0) warnings[text].merge(warning);
  }
  for (const auto& [name, totals] : other.sections) sections[name].merge(totals);
  for (const auto& [name, counter] : other.counters) counters[name].merge(counter);
  for (const auto& [name, theirs] : other.devices) {
    const auto [entry, is_new] = devices.emplace(name, theirs);
    if (!is_new) entry->second.merge(theirs);
  }

  const std::vector<StackId> stacks = code.code.merge(other.code.code);
  const std::vector<NodeId> moved =
      tree.merge(other.tree, matching_lambda_names(*this, other, stacks));
  code.merge(other.code, moved, stacks);
  for (End end : other.ends) {
    end.node = moved[end.node];
    if (end.stack) end.stack = stacks[*end.stack];
    for (End::LiveViews& views : end.views) views.group.node = moved[views.group.node];
    ends.push_back(std::move(end));
  }
  for (const auto& [id, history] : other.histories) histories[moved[id]].merge(history);
  gpu.merge(other.gpu, moved);
  host.merge(other.host, moved, stacks);
  for (const SpaceProfile& theirs : other.spaces) {
    auto ours = std::find_if(spaces.begin(), spaces.end(),
                             [&](const SpaceProfile& space) { return space.name == theirs.name; });
    if (ours == spaces.end()) ours = spaces.emplace(spaces.end());
    ours->name = theirs.name;
    merge_space(*ours, theirs, moved);
  }
}

CallTree by_label(const CallTree& tree) {
  const std::vector<NodeId> labels = tree.label_numbers();
  const std::vector<double> on_device = tree.inclusive_device_times();
  std::vector<std::size_t> open(tree.size());
  CallTree flat;
  flat.reserve(tree.size());
  flat[kRoot] = tree[kRoot];
  tree.walk(
      [&](NodeId id) {
        const bool is_outermost = open[labels[id]]++ == 0;
        Totals totals = tree[id];
        totals.device.time = on_device[id];
        if (!is_outermost) {
          totals.time = totals.device.time = 0;
          totals.metrics.clear();
        }
        flat[flat.child_like(kRoot, tree[id])].merge(totals);
        return true;
      },
      [&](NodeId id) { --open[labels[id]]; });
  return flat;
}

bool is_asynchronous(const std::string& device) {
  return !starts_with(device, "Serial:") && !starts_with(device, "OpenMP:") &&
         !starts_with(device, "Threads:");
}

bool is_a_gpu(const std::string& device) {
  return is_asynchronous(device) && !starts_with(device, "HPX:");
}

bool is_on_device(const Node& node) {
  return std::any_of(node.devices.begin(), node.devices.end(), is_asynchronous);
}

bool uses_a_device(const Profile& profile) {
  const std::vector<Node>& nodes = profile.tree.nodes();
  return !profile.devices.empty() || std::any_of(nodes.begin(), nodes.end(), is_on_device);
}

bool uses_a_gpu(const Profile& profile) {
  const std::vector<Node>& nodes = profile.tree.nodes();
  return !profile.devices.empty() || std::any_of(nodes.begin(), nodes.end(), [](const Node& it) {
    return std::any_of(it.devices.begin(), it.devices.end(), is_a_gpu);
  });
}

bool is_mpi(const Node& node) { return node.kind == Kind::call && node.name.rfind("MPI_", 0) == 0; }

bool is_io(const Node& node) {
  return node.kind == Kind::call &&
         (starts_with(node.name, kIoPrefix) || starts_with(node.name, "MPI_File_"));
}

bool is_graph(const Node& node) {
  return node.estimated && is_kernel(node.kind) && node.name == kGraphName;
}

std::vector<double> times_in(const CallTree& tree, KindSet kinds) {
  std::vector<double> times(tree.size());
  for (NodeId id = tree.size() - 1; id > kRoot; --id) {
    if (contains(kinds, tree[id].kind)) times[id] = tree[id].time;
    times[tree[id].parent] += times[id];
  }
  return times;
}

}  // namespace kp
