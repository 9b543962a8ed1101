#include "inputs/upgrade.hpp"

#include "formats/profile/profile_json.hpp"
#include "runtime/base/text.hpp"
#include "support/mpi/calls.hpp"
#include "support/recording/coverage.hpp"
#include "support/recording/measures.hpp"

namespace kp {
namespace {

constexpr const char* kNotInTheFile = "the profile does not record it";

bool has_a_fence_between_kernels(const CallTree& tree) {
  return std::any_of(tree.nodes().begin(), tree.nodes().end(), [&](const Node& it) {
    return it.kind == Kind::fence && !is_kernel(tree[it.parent].kind);
  });
}

Circumstances circumstances_in(const json::Field& run, const Profile& profile) {
  const auto is_set = [&](const char* key) { return run.find(key) && run[key].flag(); };
  const auto has_warning = [&](const char* words) {
    return std::any_of(profile.warnings.begin(), profile.warnings.end(),
                       [&](const auto& it) { return contains(it.first, words); });
  };
  const auto has_tool = [&](const char* name, const char* before = "") {
    const auto end = std::find(profile.chain.begin(), profile.chain.end(), before);
    return std::count(profile.chain.begin(), end, name) != 0;
  };
  Circumstances it;
  if (is_set("mpi")) {
    it.mpi = {};
  } else if (has_tool("mpi-profiler")) {
    it.mpi.why += ", since no call reached the tools; they cannot where it is linked statically";
  }
  const std::string_view tool_time = run.find("tool_time") ? run["tool_time"].text() : "";
  if (tool_time == "estimated") it.tool_time = {Basis::estimated, "only some events were timed"};
  if (tool_time.empty()) it.tool_time = it.details = {Basis::unknown, kNotInTheFile};
  if (has_warning("only its raw totals")) it.details = {Basis::unknown, kNotInTheFile};
  it.has_device_source = is_set("device_idle");
  it.withheld.kernels = has_tool("kernel-filter", "space-time-stack");
  // A sampler with a budget held back all fences, even where it passed every kernel.
  it.withheld.fences =
      profile.sampled || it.withheld.kernels ||
      (has_tool("sampler", "space-time-stack") && !has_a_fence_between_kernels(profile.tree));
  it.has_reused_an_address = has_warning("at an address still in use");
  return it;
}

/// Its metrics had no declarations, but their names tell.
Measure measure_called(const std::string& key) {
  const Unit unit = ends_with(key, "_seconds")  ? Unit::time
                    : ends_with(key, "_bytes")  ? Unit::bytes
                    : ends_with(key, "_joules") ? Unit::energy
                                                : Unit::count;
  const bool is_listed =
      unit == Unit::bytes || ends_with(key, "_faults") || ends_with(key, "_switches");
  return {key, key, unit, Combine::sum, Scope::inclusive, is_listed ? Judge::listed : Judge::noisy};
}

void upgrade_node(Profile& profile, Node& node) {
  if (node.copy) node.name = name_of_copy(*node.copy);
  // Before runs had names, such metrics were those of the sampled calls alone.
  if (node.estimated && profile.identity.program.empty()) node.metrics.clear();
  for (const auto& [key, metric] : node.metrics) {
    if (key != key::kDeviceIdle) profile.declare(measure_called(key));
  }
  // It did not look into persistent requests, nor wait for sizes that are known later.
  const mpi::Call* call = is_mpi(node) && node.bytes == 0 ? mpi::call_named(node.name) : nullptr;
  if (call == nullptr) return;
  if (call->role == mpi::Role::start ? !node.messages
                                     : call->has_later_size() && node.sizes.empty())
    node.calls_of_unknown_size = node.calls;
}

/// All that a merged file tells without `self_by_rank` is what every rank has at least.
void bound_self_times(Profile& profile) {
  const std::vector<double> self = profile.tree.self_times();
  const auto ranks = static_cast<double>(profile.ranks.size());
  for (NodeId id = kRoot; id < profile.tree.size(); ++id) {
    Node& node = profile.tree[id];
    const double others = node.time / ranks - node.rank_time.min_over(profile.ranks.size());
    node.rank_self = node.rank_time;
    if (self[id] == node.time) continue;
    node.rank_self = {node.rank_time.ranks, self[id], std::max(self[id] / ranks - others, 0.0),
                      self[id] / ranks};
  }
  profile.coverage[key::kSelfByRank] = {Basis::unknown, kNotInTheFile};
}

/// Without a record of when the GPU was idle, a region's host time less its device time bounds
/// that. The host's own work gets it first, since waiting is what overlaps.
void bound_idle_times(Profile& profile) {
  using Pair = std::array<double, 2>;  // Of the regions' own time, and of the rest.
  CallTree& tree = profile.tree;
  const std::vector<double> self = tree.self_times();
  const std::vector<double> on_device = tree.inclusive_device_times();
  const auto side = [&](NodeId id) { return id == kRoot || tree[id].kind == Kind::region ? 0 : 1; };
  std::vector<Pair> sums(tree.size());
  std::vector<Pair> factors(tree.size(), {1, 1});
  for (NodeId id = tree.size(); id-- > 0;) {
    Pair& sum = sums[id];
    sum[side(id)] += self[id];
    if (side(id) == 0) {
      const double room = std::max(tree[id].time - on_device[id], 0.0);
      const Pair kept{std::min(sum[0], room), std::clamp(room - sum[0], 0.0, sum[1])};
      factors[id] = {ratio(kept[0], sum[0]), ratio(kept[1], sum[1])};
      sum = kept;
    }
    for (std::size_t i = 0; i < 2 && id != kRoot; ++i) sums[tree[id].parent][i] += sum[i];
  }
  for (NodeId id = kRoot; id < tree.size(); ++id) {
    for (std::size_t i = 0; i < 2 && id != kRoot; ++i)
      factors[id][i] *= factors[tree[id].parent][i];
    tree[id].metrics[key::kDeviceIdle] = {self[id] * factors[id][side(id)], 1};
  }
  profile.coverage.erase(key::kDeviceIdle);
  declare_device_idle(profile, {Basis::estimated, "the profile gives only a bound for it"});
}

void upgrade_from_version_1(const json::Field& file, Profile& profile) {
  for (NodeId id = kRoot; id < profile.tree.size(); ++id) upgrade_node(profile, profile.tree[id]);
  profile.count_global_fences_once();
  record_coverage(profile, circumstances_in(file["run"], profile));
  if (profile.knows(key::kDeviceTime) && !profile.knows(key::kDeviceIdle))
    bound_idle_times(profile);
  if (profile.tree[kRoot].rank_self.ranks == 0) bound_self_times(profile);
  for (const Node& node : profile.tree.nodes()) {
    if (!is_io(node)) continue;
    for (RankProfile& rank : profile.ranks)  // A merged file tells only the mean.
      rank.mpi_io_time = std::min(
          rank.mpi_io_time + node.time / static_cast<double>(profile.ranks.size()), rank.mpi_time);
  }
  if (profile.ranks.size() > 1) return;
  for (const auto& [name, device] : profile.devices)
    profile.ranks[0].device_time = std::max(profile.ranks[0].device_time, device.busy);
}

}  // namespace

Profile upgraded_profile(std::string text, const Code* known) {
  const json::Document document(std::move(text), kProfileFormat);
  Profile profile = profile_in(document.root(), known);
  if (document.root()["version"].count() < 2) upgrade_from_version_1(document.root(), profile);
  return profile;
}

}  // namespace kp
