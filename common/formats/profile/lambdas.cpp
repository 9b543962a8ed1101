#include "formats/profile/lambdas.hpp"

#include <set>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {

std::map<NodeId, std::string> matching_lambda_names(const Profile& ours, const Profile& theirs,
                                                    const std::vector<StackId>& stacks) {
  const auto type_of = [](const Node& it) {
    return std::string_view(it.name).substr(0, it.name.rfind(" #"));
  };
  const auto is_lambda = [&](const Node& it) {
    return is_kernel(it.kind) && may_name_several_lambdas(type_of(it));
  };
  if (std::none_of(theirs.tree.nodes().begin(), theirs.tree.nodes().end(), is_lambda)) return {};
  const auto for_each_launch = [&](const Profile& of, auto visit) {
    for (const auto& [site, times] : of.code.sites) {
      if (site.allocation || !is_kernel(of.tree[site.node].kind)) continue;
      visit(site.node, of.tree[site.node],
            ours.code.code.stacks()[&of == &ours ? site.stack : stacks[site.stack]]);
    }
  };
  LaunchFrames frames;
  for (const Profile* of : {&ours, &theirs})
    for_each_launch(*of, [&](NodeId, const Node& it, const Stack& by) { frames.add(it.kind, by); });

  std::map<std::pair<std::string_view, AddressId>, std::string> by_launcher;
  std::set<std::string> taken;
  for_each_launch(ours, [&](NodeId, const Node& it, const Stack& by) {
    if (!is_lambda(it)) return;
    by_launcher.try_emplace({type_of(it), frames.launcher(it.kind, by)}, it.name);
    taken.insert(it.name);
  });
  std::map<NodeId, std::string> names;
  for_each_launch(theirs, [&](NodeId id, const Node& it, const Stack& by) {
    if (!is_lambda(it) || names.count(id) != 0) return;
    const auto [known, is_new] =
        by_launcher.try_emplace({type_of(it), frames.launcher(it.kind, by)}, it.name);
    for (int number = 2; is_new && !taken.insert(known->second).second; ++number)
      known->second = formatted("{} #{}", type_of(it), number);
    names[id] = known->second;
  });
  return names;
}

}  // namespace kp
