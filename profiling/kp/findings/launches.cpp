// Time that goes into launching kernels and waiting for them, and not into their work.
#include <algorithm>
#include <map>

#include "findings/rules.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// The program's own, or one that it asks for by reducing into a scalar.
bool is_avoidable(const CallTree& tree, NodeId fence) {
  const Kind around = tree[tree[fence].parent].kind;
  if (around == Kind::parallel_reduce) return is_on_device(tree[fence]);
  const std::string& label = tree[fence].name;
  return !contains(kKernels | kCopies, around) &&
         (!is_kokkoss_own_fence(label) || starts_with(label, "Kokkos::parallel_"));
}

/// After a fence the device also idles while the next kernel is launched. Without the fence, that
/// would happen while it works, for as long as the host now waits for that work.
double take_launches_held_up(const ProgramReport& report, Savings& savings, NodeId fence,
                             double waited) {
  NodeId loop = report.tree[fence].parent;
  while (loop != kRoot &&
         (report.paths[loop].device_time.value == 0 || is_kernel(report.tree[loop].kind)))
    loop = report.tree[loop].parent;
  double taken = 0;
  for (std::vector<NodeId> pending{loop}; !pending.empty() && taken < waited;) {
    const NodeId id = pending.back();
    pending.pop_back();
    const PathFigures& path = report.paths[id];
    if (id == loop || report.tree[id].kind == Kind::region) {
      pending.insert(pending.end(), savings.children(id).begin(), savings.children(id).end());
    } else if (is_kernel(report.tree[id].kind) && path.clock == Clock::device &&
               path.calls >= kCallsOfALoop) {
      taken += savings.take(id, waited - taken);
    }
  }
  return taken;
}

/// Whether the GPU's idle time is known as well as its work is, and not only bounded.
bool knows_idle_time(const ProgramReport& report) {
  return report.has_device_times() &&
         report.profile.coverage_of(key::kDeviceIdle).basis <= report.device_basis;
}

/// What a launch may cost at most, by back end; a kernel of less than twice that is short.
double usual_launch_cost(const Node& kernel) {
  if (is_on_device(kernel)) return 5e-6;
  const bool is_serial = !kernel.devices.empty() && starts_with(kernel.devices[0], "Serial");
  return is_serial ? 0.2e-6 : 2e-6;
}

}  // namespace

Finding fences(const ProgramReport& report, Savings& savings) {
  Finding finding{
      "Time lost in fences",
      "Kernels on one instance run in order, so drop the fences between them; reduce into a View."};
  finding.is_upper_bound = report.has_device_times() && !knows_idle_time(report);
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    if (node.kind != Kind::fence || !is_avoidable(report.tree, id) ||
        report.paths[id].calls < kCallsOfALoop)
      continue;
    const double time = report.paths[id].time.value;
    double seconds = savings.take(id);
    const double waited = time - seconds;
    seconds += savings.take_overhead(id);
    if (report.has_device_times() && report.share_of_run(time) >= 0.001)
      seconds += take_launches_held_up(report, savings, id, waited);
    if (seconds == 0) continue;
    finding.add({id, seconds}, "{} comes {} times {}, {}", named(node.name),
                count_text(report.paths[id].calls), within(report, node.parent),
                report.has_device_times()
                    ? formatted("and the GPU idles for {} in and round it", time_text(seconds))
                    : time_text(seconds) + " in all");
  }
  return finding;
}

Finding short_kernels(const ProgramReport& report, Savings& savings) {
  Finding finding{"Kernels too short to pay for their launch",
                  "Fuse them, or move the loop round them into the kernel."};
  const CallTree& tree = report.tree;
  // Our own fences are then in every time, and may be most of it.
  finding.is_upper_bound = report.is_on_device && !knows_idle_time(report);

  // No launch costs more than the quickest kernel took; twice that allows for the others' jitter.
  std::map<std::vector<std::string>, double> quickest;
  std::vector<double> launches(tree.size());
  const std::vector<NodeId> labels = tree.label_numbers();
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (!is_kernel(tree[id].kind) || tree[id].timed.count == 0) continue;
    double& least = quickest.try_emplace(tree[id].devices, tree[id].timed.min).first->second;
    least = std::min(least, tree[id].timed.min);
    launches[labels[id]] += report.paths[id].calls;
  }
  for (NodeId id = 1; id < tree.size(); ++id) {
    const Node& node = tree[id];
    const PathFigures& kernel = report.paths[id];
    if (!is_kernel(node.kind) || launches[labels[id]] < 1000 || kernel.calls < kCallsOfALoop ||
        !kernel.time.is_known())
      continue;
    const double usual = usual_launch_cost(node);
    if (kernel.each.value >= 2 * usual) continue;
    const double launch =
        kernel.clock == Clock::device ? 2 * usual : std::min(usual, 2 * quickest[node.devices]);
    const double seconds = savings.take(id, kernel.calls * launch) + savings.take_overhead(id);
    if (seconds == 0) continue;
    finding.add({id, seconds}, "{} runs {} times {}, for {} each{}", named(report.name_of(id)),
                count_text(kernel.calls), within(report, node.parent),
                text_of(kernel.each, Unit::time),
                kernel.clock == Clock::device
                    ? formatted(" on the GPU; launching takes the host {}",
                                text_of(kernel.self.over(kernel.calls), Unit::time))
                    : "");
  }
  return finding;
}

}  // namespace kp
