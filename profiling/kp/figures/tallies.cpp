#include "figures/tallies.hpp"

#include "figures/memory_use.hpp"
#include "figures/mpi_time.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

bool is_counted(const Node& node, Counted what) {
  if (what == Counted::fences) return node.kind == Kind::fence;
  if (what == Counted::copies) return node.kind == Kind::copy;
  if (what == Counted::kernels) return is_kernel(node.kind);
  const mpi::Call* call = is_mpi(node) ? mpi::call_named(node.name) : nullptr;
  return what == Counted::messages && call != nullptr && call->is_a_message();
}

}  // namespace

std::string TallyPlace::detail() const {
  if (views == nullptr) return {};
  return formatted("{} ({})", has_label(*views) ? views->label : "(no label)", space->name);
}

std::string TallyPlace::text(const CallTree& tree) const {
  std::vector<std::string> names = tree.path_to(node);
  if (views != nullptr) names.push_back(detail());
  return names.empty() ? "(top level)" : joined(names, " / ");
}

const SourceList& TallyPlace::nearest_sources(const Sources& sources, const CallTree& tree) const {
  if (views != nullptr) return sources.of(*views);
  NodeId id = node;
  while (sources.of(id).empty() && contains(kKernels | kCopies, tree[tree[id].parent].kind))
    id = tree[id].parent;
  return sources.of(id);
}

std::vector<std::pair<TallyPlace, Tally>> tallies_of(const Profile& profile, Counted what) {
  std::vector<std::pair<TallyPlace, Tally>> tallies;
  for (NodeId id = 1; id < profile.tree.size(); ++id) {
    const Node& node = profile.tree[id];
    if (is_counted(node, what)) tallies.push_back({{id}, {messages_of(node), node.bytes}});
  }
  if (what != Counted::allocations) return tallies;
  for (const SpaceProfile& space : profile.spaces) {
    for (const ViewGroup& views : space.allocations)
      tallies.push_back({{views.node, &space, &views}, {views.count, views.bytes}});
  }
  return tallies;
}

}  // namespace kp
