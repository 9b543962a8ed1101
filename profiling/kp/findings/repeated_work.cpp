// Allocations and copies that a loop makes again and again. All but the first could go.
#include <map>

#include "findings/rules.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

using Site = std::pair<NodeId, std::string_view>;

std::multimap<Site, NodeId> kernels_of_views(const CallTree& tree) {
  std::multimap<Site, NodeId> kernels;
  for (NodeId id = 1; id < tree.size(); ++id) {
    for (const char* step : {"initialization", "destruction"}) {
      if (const auto view = view_of_kernel(tree[id].name, step))
        kernels.emplace(Site{tree[id].parent, *view}, id);
    }
  }
  return kernels;
}

/// Most calls move another block than those before, and one that is too small to pay for the call.
bool moves_many_small_blocks(const Node& copy) {
  constexpr std::uint64_t kSmallBlock = 64U << 10U;
  return copy.calls >= 100 && 2 * copy.new_blocks > copy.calls &&
         copy.bytes <= kSmallBlock * copy.calls;
}

}  // namespace

Finding allocation_in_loops(const ProgramReport& report, Savings& savings) {
  constexpr double kManyBytes = 64U << 20U;
  Finding finding{"Allocation inside a loop", "Allocate once, outside the loop."};
  bool has_fills = false;
  std::multimap<Site, NodeId> kernels = kernels_of_views(report.tree);
  for (const SpaceProfile& space : report.profile.spaces) {
    std::map<Site, double> held_together;
    for (const ViewGroup& views : space.peak.views)
      held_together[{views.node, views.label}] = static_cast<double>(views.count);
    for (const ViewGroup& views : space.allocations) {
      const Site site{views.node, views.label};
      const double count = report.per_rank(views.count);
      const double bytes = report.per_rank(views.bytes);
      const double needed = std::max(held_together[site], 1.0);
      const bool is_costly = bytes >= kManyBytes || count >= 10000 ||
                             report.share_of_run(report.per_rank(views.time)) >= 0.01;
      if (count < 20 || count <= 4 * needed || !is_costly || is_kokkos_scratch(views.label))
        continue;

      const double share = 1 - needed / count;
      double seconds = savings.take_stretch(views.node, share * report.per_rank(views.time));
      for (auto kernel = kernels.find(site); kernel != kernels.end(); kernel = kernels.find(site)) {
        seconds += savings.take_whole(kernel->second, share);
        kernels.erase(kernel);
        has_fills = true;
      }
      const double of_a_loop = kCallsOfALoop * static_cast<double>(report.profile.ranks.size());
      finding.add(
          {views.node, seconds, bytes, &views, report.sources.of_repeated(views, of_a_loop)},
          "{} is allocated {} times {}, {} of {} in all", views_named(views), count_text(count),
          within(report, views.node), bytes_text(bytes), printable(space.name));
    }
  }
  if (has_fills)
    finding.cure += " The stake includes filling with zeros, which stays where each step needs it.";
  return finding;
}

Finding small_copies(const ProgramReport& report, Savings& savings) {
  Finding finding{"Many small copies",
                  "One kernel could move them all; between memory spaces, gather them in a buffer "
                  "and copy that."};
  finding.is_upper_bound = true;
  for (const NodeId id : report.copies) {
    const Node& node = report.tree[id];
    const PathFigures& copy = report.paths[id];
    if (node.copy->type != CopyType::transfer || !moves_many_small_blocks(node)) continue;
    finding.add({id, savings.take_whole(id, 1) + savings.take_overhead(id), copy.bytes},
                "{} blocks of {} each are copied one by one from {} ({}) to {} ({}) {}",
                count_text(copy.calls), bytes_text(copy.bytes / copy.calls),
                named(node.copy->from_label), printable(node.copy->from_space),
                named(node.copy->to_label), printable(node.copy->to_space),
                within(report, node.parent));
  }
  return finding;
}

Finding repeated_copies(const ProgramReport& report, Savings& savings) {
  Finding finding{"Copies inside a loop",
                  "Swap the Views, or make the data where it is used. If it does not change, which "
                  "was not checked, copy it once."};
  finding.is_upper_bound = true;
  for (const NodeId id : report.copies) {
    const Node& node = report.tree[id];
    const PathFigures& copy = report.paths[id];
    if (node.copy->type != CopyType::transfer || copy.calls < kCallsOfALoop ||
        moves_many_small_blocks(node))
      continue;
    if (report.share_of_run(std::max(copy.time.value, copy.device_time.value)) < 0.01) continue;
    const double seconds = savings.take_whole(id, 1 - 1 / copy.calls);
    finding.add({id, seconds, copy.bytes}, "{} ({}) is copied to {} ({}) {} times {}, {} in all",
                named(node.copy->from_label), printable(node.copy->from_space),
                named(node.copy->to_label), printable(node.copy->to_space), count_text(copy.calls),
                within(report, node.parent), bytes_text(copy.bytes));
  }
  return finding;
}

}  // namespace kp
