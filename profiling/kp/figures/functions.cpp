#include "figures/functions.hpp"

#include <set>

namespace kp {
namespace {

constexpr const char* kUnknownCallers = "(callers unknown)";

}  // namespace

std::vector<std::string> callers_on(const Code& code, StackId stack, const SourcePlace& place) {
  std::vector<std::string> names;
  for (const AddressId address : code.stacks()[stack]) {
    for (const SourcePlace& it : places_at(code, address)) {
      if (names.empty() && it.key() != place.key()) continue;
      const std::string name = it.function.empty() ? it.text() : it.function;
      if (names.empty() || names.back() != name) names.push_back(name);
    }
  }
  return {names.rbegin(), names.rend()};
}

FunctionTree::FunctionTree(const ProgramReport& report) : report_(report) {
  const CodeProfile& code = report.profile.code;
  std::vector<bool> is_inner(report.tree.size());
  auto site = code.sites.begin();
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    const bool is_work = contains(kKernels | kCopies, node.kind) || is_mpi(node);
    const bool is_counted = is_work && !is_inner[node.parent];
    is_inner[id] = is_work || is_inner[node.parent];
    SiteTimes rest = report.sources.whole_of(id);
    std::set<std::vector<std::string>> untimed;
    for (; site != code.sites.end() && site->first.node <= id; ++site) {
      const SourcePlace* place = report.sources.of_stack(site->first.stack);
      if (!is_counted || site->first.node != id || site->first.allocation || place == nullptr)
        continue;
      std::vector<std::string> callers = callers_on(code.code, site->first.stack, *place);
      if (site->second.calls == 0) {
        untimed.insert(std::move(callers));
      } else {
        add(id, callers, site->second, {*place});
        rest = less(rest, site->second);
      }
    }
    if (!is_counted || rest.calls == 0) continue;
    add(id, untimed.size() == 1 ? *untimed.begin() : std::vector<std::string>{kUnknownCallers},
        rest, report.sources.of(id));
  }
  sources.resize(tree.size());
  origins.resize(tree.size());
}

void FunctionTree::add(NodeId origin, const std::vector<std::string>& callers,
                       const SiteTimes& times, const SourceList& places) {
  const Node& node = report_.tree[origin];
  Totals totals;
  totals.time = times.time;
  totals.estimated = node.estimated;
  totals.timed.count = node.timed.count;
  totals.device.time = times.device_time;
  totals.device.estimated = report_.is_device_estimate(report_.paths[origin]);
  NodeId id = kRoot;
  for (const std::string& name : callers) {
    id = tree.child(id, Kind::region, name);
    tree[id].merge(totals);
  }
  totals.calls = times.calls;
  id = tree.child(id, node.kind, report_.name_of(origin));
  tree[id].merge(totals);
  sources.resize(tree.size());
  origins.resize(tree.size());
  add_sources(sources[id], places);
  origins[id] = origin;
}

Figures FunctionTree::figures_of(const Totals& totals) const {
  Figures it;
  it.calls = report_.per_rank(totals.calls);
  it.time = {report_.per_rank(totals.time), basis_of(totals.never_sampled(), totals.estimated)};
  it.share = report_.share_of_run(it.time);
  it.device_time = {
      report_.per_rank(totals.device.time),
      basis_of(!report_.has_device_times() || totals.device.is_unknown(), totals.device.estimated)};
  return it;
}

}  // namespace kp
