#include "findings.hpp"

#include <algorithm>
#include <optional>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "views/names.hpp"
#include "views/units.hpp"

namespace kp {
namespace {

constexpr double kLeastSeconds = 0.005;
constexpr double kMiB = 1U << 20U;

std::string named(std::string_view name) { return '"' + shortened(name, 48) + '"'; }

std::string views_named(const ViewGroup& views) {
  return has_label(views) ? named(views.label) : "A block with no label";
}

/// The places where one rule applies; the worst is the evidence.
class Cases {
 public:
  explicit Cases(const Overview& overview) : overview_(overview) {}

  /// `seconds` and `bytes` are for one rank. The larger `weight`, the worse.
  void add(double weight, double seconds, double bytes, std::string evidence) {
    if (count_++ == 0 || weight > worst_) {
      worst_ = weight;
      evidence_ = std::move(evidence);
    }
    seconds_ += seconds;
    bytes_ += bytes;
  }

  double share() const {
    return std::min(ratio(seconds_, overview_.per_rank(overview_.whole_time)), 1.0);
  }

  std::optional<Finding> finding(const char* id, const char* title, const char* cure) const {
    if (count_ == 0) return std::nullopt;
    const std::string more = count_ > 1 ? formatted("; {} more like it.", count_ - 1) : ".";
    return Finding{id, title, evidence_ + more, cure, seconds_, bytes_, share()};
  }

  std::optional<Finding> finding_above(double least_share, const char* id, const char* title,
                                       const char* cure) const {
    return share() >= least_share && seconds_ >= kLeastSeconds ? finding(id, title, cure)
                                                               : std::nullopt;
  }

 private:
  const Overview& overview_;
  std::size_t count_ = 0;
  double worst_ = 0;
  double seconds_ = 0;
  double bytes_ = 0;
  std::string evidence_;
};

std::string place(const Overview& overview, NodeId id) {
  return id == kRoot ? "at the top level" : "in " + named(overview.tree[id].name);
}

/// The usual cost of one launch, by back end.
double launch_seconds(const Node& kernel) {
  const std::string device = kernel.devices.empty() ? "" : kernel.devices[0];
  if (starts_with(device, "Serial")) return 0.2e-6;
  return starts_with(device, "OpenMP:") || starts_with(device, "Threads") ? 2e-6 : 5e-6;
}

std::optional<Finding> short_kernels(const Overview& overview) {
  if (overview.profile.timing == "unfenced") return std::nullopt;  // Every kernel looks short.
  Cases cases(overview);
  for (const NodeId id : overview.kernels) {
    const Node& kernel = overview.labels[id];
    const double launches = overview.per_rank(kernel.calls);
    const double each = ratio(Overview::work_time(kernel), static_cast<double>(kernel.calls));
    const double launch = launch_seconds(kernel);
    if (launches < 1000 || kernel.never_sampled() || each >= 2 * launch) continue;
    cases.add(
        launches, launches * launch, 0,
        formatted("{} runs {} times for {} each, and a launch costs about {}", named(kernel.name),
                  count_text(launches), time_text(each), time_text(launch)));
  }
  return cases.finding_above(0.05, "short-kernels", "Kernels too short to pay for their launch",
                             "Fuse them, or move the loop round them into the kernel.");
}

std::optional<Finding> allocation_in_loops(const Overview& overview) {
  const CallTree& tree = overview.tree;
  std::map<std::pair<NodeId, std::string>, double> initialisation;
  for (NodeId id = 1; id < tree.size(); ++id) {
    constexpr std::string_view kStart = "Kokkos::View::initialization [";
    const std::string& name = tree[id].name;
    if (!starts_with(name, kStart)) continue;
    initialisation[{tree[id].parent,
                    name.substr(kStart.size(), name.rfind(']') - kStart.size())}] += tree[id].time;
  }
  Cases cases(overview);
  for (const SpaceProfile& space : overview.profile.spaces) {
    std::map<std::pair<NodeId, std::string>, std::uint64_t> held_together;
    for (const ViewGroup& views : space.peak.views)
      held_together[{views.node, views.label}] = views.count;
    for (const ViewGroup& views : space.allocations) {
      const double count = overview.per_rank(views.count);
      const double bytes = overview.per_rank(views.bytes);
      const bool is_reused =
          count > 4 * static_cast<double>(held_together[{views.node, views.label}]);
      if (!is_reused || is_kokkos_scratch(views.label) || count < 20 ||
          (bytes < 64 * kMiB && count < 10000))
        continue;
      cases.add(bytes, overview.per_rank(initialisation[{views.node, views.label}]), bytes,
                formatted("{} is allocated {} times {}, {} of {} in all", views_named(views),
                          count_text(count), place(overview, views.node), bytes_text(bytes),
                          printable(space.name)));
    }
  }
  return cases.finding(
      "allocation-in-loop", "Allocation inside a loop",
      "Allocate once, outside the loop; use WithoutInitializing where zeros are not needed.");
}

std::optional<Finding> repeated_copies(const Overview& overview) {
  Cases cases(overview);
  for (const NodeId id : overview.copies) {
    const Node& node = overview.tree[id];
    const double calls = overview.per_rank(node.calls);
    if (calls < 10 || overview.share_of_run(Overview::work_time(node)) < 0.01) continue;
    const double time = overview.per_rank(Overview::work_time(node));
    const double bytes = overview.per_rank(node.bytes);
    cases.add(time, time, bytes,
              formatted("{} ({}) is copied to {} ({}) {} times {}, {} in all",
                        named(node.copy->from_label), printable(node.copy->from_space),
                        named(node.copy->to_label), printable(node.copy->to_space),
                        count_text(calls), place(overview, node.parent), bytes_text(bytes)));
  }
  return cases.finding_above(0.05, "repeated-copy", "The same copy made again and again",
                             "Copy once if the source does not change; else swap the Views, or "
                             "keep the data where it is used.");
}

std::optional<Finding> fences(const Overview& overview) {
  // While the device works, waiting for it loses nothing.
  double lost_part = 1;
  for (const auto& [name, device] : overview.profile.devices) {
    lost_part = std::min(lost_part, 1 - ratio(device.busy, device.span));
  }
  Cases cases(overview);
  for (NodeId id = 1; id < overview.tree.size(); ++id) {
    const Node& node = overview.tree[id];
    const bool is_programs = !contains(kKernels | kCopies, overview.tree[node.parent].kind);
    if (node.kind != Kind::fence || !is_programs || overview.per_rank(node.calls) < 10) continue;
    const double time = overview.per_rank(node.time);
    cases.add(time, time * lost_part, 0,
              formatted("{} waits {} times {}, {} in all", named(node.name),
                        count_text(overview.per_rank(node.calls)), place(overview, node.parent),
                        time_text(time)));
  }
  return cases.finding_above(
      0.1, "fences", "Time lost in fences",
      "Kernels on one instance run in order, so drop the fences between them; reduce into a View.");
}

std::optional<Finding> outside_kokkos(const Overview& overview) {
  std::vector<bool> has_untimed_child(overview.tree.size());
  for (NodeId id = 1; id < overview.tree.size(); ++id) {
    if (overview.tree[id].never_sampled()) has_untimed_child[overview.tree[id].parent] = true;
  }
  Cases cases(overview);
  for (NodeId id = 1; id < overview.tree.size(); ++id) {
    const Node& node = overview.tree[id];
    const double self = overview.self_times[id] - overview.tree[id].device.time;
    if (node.kind != Kind::region || has_untimed_child[id] || self < node.time / 2 ||
        overview.share_of_run(self) < 0.1)
      continue;
    cases.add(
        self, overview.per_rank(self), 0,
        formatted("{} spends {} of its {} in no kernel, copy or inner region", named(node.name),
                  percent_text(ratio(self, node.time)), time_text(overview.per_rank(node.time))));
  }
  return cases.finding_above(
      0.1, "outside-kokkos", "Regions whose time is mostly outside Kokkos",
      "Look there for serial loops, I/O or MPI waits; add inner regions to narrow it down.");
}

std::optional<Finding> imbalance(const Overview& overview) {
  const CallTree& tree = overview.tree;
  const auto excess = [&](NodeId id) {
    return tree[id].rank_time.max - overview.per_rank(tree[id].time);
  };
  std::vector<double> childrens_excess(tree.size());
  for (NodeId id = 1; id < tree.size(); ++id) childrens_excess[tree[id].parent] += excess(id);

  Cases cases(overview);
  for (NodeId id = 1; id < tree.size(); ++id) {
    const double mean = overview.per_rank(tree[id].time);
    const bool is_explained_below = childrens_excess[id] > excess(id) / 2;
    if (is_explained_below || excess(id) < mean / 4 ||
        excess(id) < 0.1 * overview.per_rank(overview.whole_time))
      continue;
    cases.add(
        excess(id), excess(id), 0,
        formatted("{} takes {} on rank {}, against a mean of {}", named(tree[id].name),
                  time_text(tree[id].rank_time.max), tree[id].rank_time.max_rank, time_text(mean)));
  }
  return cases.finding_above(
      0.1, "imbalance", "Imbalance between ranks",
      "Spread that work more evenly; if it is even already, check that rank's node and binding.");
}

std::optional<Finding> leaks(const Overview& overview) {
  Cases cases(overview);
  for (const auto& [space, views] : overview.leaks) {
    const double bytes = overview.per_rank(views->bytes);
    cases.add(bytes, 0, bytes,
              formatted("{} ({} of {}), allocated {}, is never freed", views_named(*views),
                        bytes_text(bytes), printable(space->name), place(overview, views->node)));
  }
  std::optional<Finding> found = cases.finding("leak", "Memory never freed",
                                               "Pair each kokkos_malloc with kokkos_free; let "
                                               "Views go out of scope before Kokkos::finalize.");
  double peaks = 0;
  for (const SpaceProfile& space : overview.profile.spaces)
    peaks += overview.per_rank(space.rank_peak.sum);
  // A small program's whole memory is still a small leak.
  if (found) found->share = std::min(found->bytes / std::max(peaks, 1024 * kMiB), 1.0);
  return found;
}

std::optional<Finding> unlabelled_kernels(const Overview& overview) {
  Cases cases(overview);
  for (const NodeId id : overview.kernels) {
    const Node& kernel = overview.labels[id];
    if (!kernel.unlabelled || starts_with(kernel.name, "Kokkos"))
      continue;  // Not the user's to label.
    const double time = overview.per_rank(Overview::work_time(kernel));
    cases.add(time, time, 0, formatted("{} takes {}", named(kernel.name), time_text(time)));
  }
  std::optional<Finding> found = cases.finding_above(
      0.01, "unlabelled-kernels", "Kernels without a label",
      "Pass a name as the first argument; different lambdas can share one type name.");
  // Their time is hard to place but not lost, so it must not outrank time that is.
  if (found) found->share = std::min(found->share, 0.01);
  return found;
}

}  // namespace

std::vector<Finding> findings_in(const Overview& overview) {
  std::vector<Finding> findings;
  for (const auto rule : {short_kernels, allocation_in_loops, repeated_copies, fences,
                          outside_kokkos, imbalance, leaks, unlabelled_kernels}) {
    if (std::optional<Finding> found = rule(overview)) findings.push_back(std::move(*found));
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.share > b.share; });
  return findings;
}

}  // namespace kp
