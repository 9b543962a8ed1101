// Time in which the host does something that is no Kokkos call.
#include <algorithm>

#include "findings/rules.hpp"
#include "runtime/base/clock.hpp"

namespace kp {
namespace {

/// What comes only once does not grow with the run, so less than this is not worth a change.
constexpr double kLeastOnce = 0.5;

bool has_threads_to_spare(const ProgramReport& report) {
  return !report.is_on_device && report.host_threads > 1;
}

/// Takes `stretch` seconds of the self time of `id`; returns what running it in kernels would save.
double take_host_work(const ProgramReport& report, Savings& savings, NodeId id, double stretch) {
  // Sampling may leave that time too uncertain to stake anything on, and so may the tools' own.
  const PathFigures& path = report.paths[id];
  const Node& node = report.tree[id];
  const double own = path.self.value - report.per_rank(node.tool_time + node.wait_time);
  if (!path.self_margin.is_known() ||
      2 * path.self_margin.value + report.per_rank(node.tool_time) / 2 > own)
    return 0;
  const double taken = savings.take_stretch(id, stretch);
  return has_threads_to_spare(report) ? taken * (1 - 1.0 / report.host_threads) : taken;
}

std::string where_to_look(const ProgramReport& report) {
  if (report.hot_spots.is_sampled) return "See the hot functions outside kernels";
  const bool may_be_mpi = report.program.rank_count > 1 && !report.profile.knows(key::kMpiCalls);
  const bool may_be_io = !report.profile.coverage_of(key::kIo).is_exact();
  return formatted(
      "Look there for serial loops{}, which `kp run --hotspots` names",
      may_be_mpi ? (may_be_io ? ", I/O or MPI" : " or MPI") : (may_be_io ? " or I/O" : ""));
}

std::string how_to_save(const ProgramReport& report) {
  if (has_threads_to_spare(report))
    return formatted("The stake is what running it in kernels, on {} threads, would save.",
                     report.host_threads);
  return report.is_on_device ? "Move loops into kernels, or do less of it."
                             : "With one thread, a kernel would be no quicker.";
}

/// Kokkos also repeats fences, and the kernels that fill Views, where the program has no loop.
bool may_be_a_step(const Node& node) {
  return node.kind == Kind::region || node.kind == Kind::copy || (is_mpi(node) && !is_io(node)) ||
         (is_kernel(node.kind) && !starts_with(node.name, "Kokkos::View::") && !is_graph(node));
}

/// The longest place that is called again and again, in none that is.
std::optional<NodeId> main_loop(const ProgramReport& report) {
  std::optional<NodeId> longest;
  const auto length = [&](NodeId id) {
    return std::max(report.paths[id].time.value, report.paths[id].device_time.value);
  };
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    if (!may_be_a_step(report.tree[id]) || report.paths[id].calls < kCallsOfALoop ||
        is_in_a_loop(report, report.tree[id].parent))
      continue;
    if (!longest || length(id) > length(*longest)) longest = id;
  }
  return longest;
}

/// Such as `; ~80.0% of that is in parse`, if `whole` is about all of the self time. Or else
/// `; 80.0% of that comes right before "sum"`, if one child has most of `whole` before it.
template <class Before>
std::string what_is_there(const ProgramReport& report, const Savings& savings, NodeId id,
                          double whole, Before before) {
  const double self = report.paths[id].self.value;
  if (const auto [hot, share] = report.hot_spots.foremost_in(id);
      hot != nullptr && whole >= 0.9 * self) {
    return formatted("; ~{} of that is in {}{}{}", percent_text(share), hot->name,
                     suffix_for(hot->activity),
                     hot->source && hot->source->has_line() ? ", at " + hot->source->text() : "");
  }
  for (const NodeId child : savings.children(id)) {
    const double share = ratio(report.per_rank(before(child)), whole);
    if (share <= 0.5 || !report.profile.knows(key::kLeads)) continue;
    const SourceList& sources = report.sources.of(child);
    return formatted("; {} of that comes right before {}{}", percent_text(std::min(share, 1.0)),
                     mention(report, child), sources.empty() ? "" : ", at " + brief_text(sources));
  }
  return {};
}

/// The part of a node's self time that comes in no loop; none where that is not known.
double time_spent_once(const ProgramReport& report, const Savings& savings, NodeId id) {
  if (is_in_a_loop(report, id) || !report.profile.knows(key::kLeads)) return 0;
  double once = report.paths[id].self.value;
  for (const NodeId child : savings.children(id)) {
    const Lead& lead = report.tree[child].lead;
    if (report.paths[child].calls > 1) once -= report.per_rank(lead.total - lead.first);
  }
  return std::max(once, 0.0);
}

}  // namespace

Finding host_set_up(const ProgramReport& report, Savings& savings) {
  Finding finding{"Long set-up on the host", formatted("{}; it counts for less in a longer run. {}",
                                                       where_to_look(report), how_to_save(report))};
  finding.is_upper_bound = true;
  const CallTree& tree = report.tree;
  const std::optional<NodeId> loop = main_loop(report);
  if (!loop) return finding;

  // Nodes are numbered in the order of their first calls.
  std::vector<bool> holds_loop(tree.size());
  for (NodeId id = *loop; id != kRoot; id = tree[id].parent) holds_loop[tree[id].parent] = true;
  std::vector<bool> is_set_up(tree.size());
  double all = 0;
  for (NodeId id = kRoot; id < *loop; ++id) {
    const NodeId parent = tree[id].parent;
    is_set_up[id] = !holds_loop[id] &&
                    (is_set_up[parent] || (holds_loop[parent] && report.paths[id].calls <= 1));
    if (!holds_host_work(tree[id]) || !(is_set_up[id] || holds_loop[id])) continue;
    const auto before = [&](NodeId child) { return child <= *loop ? tree[child].lead.first : 0; };
    double stretch = is_set_up[id] ? report.paths[id].self.value : 0;
    for (const NodeId child : savings.children(id)) {
      const Lead& lead = tree[child].lead;
      if (holds_loop[id]) {
        stretch += report.per_rank(before(child));
      } else if (report.paths[child].calls >= kCallsOfALoop) {
        stretch -= report.per_rank(lead.total - lead.first);  // An earlier loop is no set-up.
      }
    }
    stretch = std::min(stretch, report.paths[id].self.value);  // The gaps hold the I/O too.
    if (report.share_of_run(stretch) < 0.01) continue;
    const double seconds = take_host_work(report, savings, id, stretch);
    if (seconds == 0) continue;
    all += stretch;
    const double own =
        std::max(stretch - report.per_rank(tree[id].tool_time + tree[id].wait_time), seconds);
    finding.add({id, seconds}, "Before the main loop, {} goes by {} in no kernel or copy{}",
                time_text(own), within(report, id),
                what_is_there(report, savings, id, stretch, before));
  }
  if (all < kLeastOnce) finding.places.clear();
  return finding;
}

Finding outside_kokkos(const ProgramReport& report, Savings& savings) {
  Finding finding{"Host time outside Kokkos",
                  formatted("{}. {}", where_to_look(report), how_to_save(report))};
  finding.is_upper_bound = true;
  std::map<NodeId, double> once_by_node;
  double all_once = 0;
  for (NodeId id = kRoot; id < report.tree.size(); ++id) {
    if (holds_host_work(report.tree[id]) && report.share_of_run(savings.left_at(id)) >= 0.05)
      all_once += once_by_node[id] = time_spent_once(report, savings, id);
  }
  for (const auto& [id, once] : once_by_node) {
    const PathFigures& region = report.paths[id];
    const double seconds =
        take_host_work(report, savings, id, region.self.value - (all_once < kLeastOnce ? once : 0));
    if (report.share_of_run(seconds) < 0.01) continue;
    const auto before = [&](NodeId child) { return report.tree[child].lead.total; };
    finding.add({id, seconds}, "{} spends {} of its {} in no kernel, copy or {}region{}",
                id == kRoot ? "The run" : named(report.name_of(id)),
                text_of(region.self, Unit::time), text_of(region.time, Unit::time),
                id == kRoot ? "" : "inner ",
                what_is_there(report, savings, id, region.self.value, before));
  }
  return finding;
}

}  // namespace kp
