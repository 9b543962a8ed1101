#include "report_model.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// The self time of `source`, on its way up through `cursor`.
struct Credit {
  NodeId source;
  NodeId cursor;
};

struct Expansion {
  NodeId parent;
  std::size_t level;
  std::vector<Credit> credits;
};

void set_peak(SpaceProfile& heading, const Usage& usage, std::vector<Block> blocks,
              const MergedPaths& paths) {
  heading.peak.bytes = usage.peak;
  std::sort(blocks.begin(), blocks.end(), [](const Block& a, const Block& b) {
    return std::tie(b.bytes, a.pointer) < std::tie(a.bytes, b.pointer);
  });
  const auto is_small = [&](std::uint64_t bytes) {
    return ratio(static_cast<double>(bytes), static_cast<double>(usage.peak)) < 0.001;
  };
  ViewGroup rest;
  for (const Block& block : blocks) {
    if (is_small(block.bytes)) {
      ++rest.count;
      rest.bytes += block.bytes;
      continue;
    }
    const Path& site = *block.site.path;
    std::vector<std::string> names = paths.tree.path_to(paths.node_of(*block.site.thread, site));
    names.emplace_back(site.label());
    heading.peak.views.push_back({joined(names, "/"), kRoot, 1, block.bytes});
  }
  // In the shape of the other rows, which is what scripts parse.
  rest.label = formatted("({} smaller allocations)", rest.count);
  if (!is_small(rest.bytes)) heading.peak.views.push_back(rest);
}

}  // namespace

CallTree bottom_up(const CallTree& tree, double least_time) {
  const std::vector<double> self = tree.self_times();
  const std::vector<NodeId> labels = tree.label_numbers();
  std::vector<NodeId> latest_node_of(tree.size(), kRoot);  // By label number.
  CallTree inverted;
  inverted.reserve(tree.size());
  inverted[kRoot].time = tree.whole_time();

  std::vector<Expansion> pending{{kRoot, 0, {}}};
  for (NodeId id = 1; id < tree.size(); ++id) pending[0].credits.push_back({id, id});
  while (!pending.empty()) {
    const Expansion expansion = std::move(pending.back());
    pending.pop_back();
    const NodeId first_child = inverted.size();
    std::vector<Expansion> children;
    for (const auto& [source, cursor] : expansion.credits) {
      NodeId& id = latest_node_of[labels[cursor]];
      if (id < first_child) {
        id = inverted.child_like(expansion.parent, tree[cursor]);
        children.push_back({id, expansion.level + 1, {}});
      }
      Expansion& next = children[id - first_child];
      Node& node = inverted[next.parent];
      node.time += self[source];
      node.calls += tree[source].calls;
      node.timed.merge(tree[source].timed);
      node.estimated = node.estimated || tree[source].estimated;
      if (tree[cursor].parent != kRoot) next.credits.push_back({source, tree[cursor].parent});
    }
    for (Expansion& next : children) {
      if (next.level <= kDeepestPrintedLevel && inverted[next.parent].time >= least_time) {
        pending.push_back(std::move(next));
      }
    }
  }
  return inverted;
}

std::vector<SpaceProfile> memory_headings(const Run& run, const MergedPaths& paths) {
  constexpr std::array<const char*, 5> kFixedNames{"HOST", "CUDA", "HIP", "SYCL", "OpenMPTarget"};
  std::vector<SpaceProfile> headings;
  for (const char* name : kFixedNames) headings.emplace_back().name = name;

  run.memory.for_each([&](const MemorySpace& space) {
    const std::string name = heading_of_space(space.name);
    const auto fixed_end = headings.begin() + kFixedNames.size();
    const auto fixed = std::find_if(headings.begin(), fixed_end,
                                    [&](const SpaceProfile& it) { return it.name == name; });
    const std::string_view category = category_of_space(space.name);
    const bool has_fixed = fixed != fixed_end && category != "other";
    if (has_fixed && fixed->peak.bytes == 0) {
      set_peak(*fixed, space.family.usage, run.memory.blocks_at_peak(space.family.usage), paths);
    }
    if (has_fixed && category != "pinned" && category != "managed") return;
    SpaceProfile& own = headings.emplace_back();
    own.name = space.name;
    set_peak(own, space.usage, run.memory.blocks_at_peak(space.usage), paths);
  });
  for (SpaceProfile& heading : headings) {
    heading.rank_peak =
        Spread::of(static_cast<double>(heading.peak.bytes), run.process.rank.value_or(0));
  }
  return headings;
}

}  // namespace kp
