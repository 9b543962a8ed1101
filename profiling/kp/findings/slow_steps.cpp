// A few calls of a loop that take far longer than the rest.
#include <cmath>

#include "findings/rules.hpp"

namespace kp {
namespace {

constexpr double kCallsForEachSlowOne = 25;

/// As means for one rank.
struct Outliers {
  double count;
  double each;
  double usual;
  std::uint64_t period;  // 0 if they come at no even distance.

  double excess() const { return count * (each - usual); }
  bool are_about(double calls) const { return calls >= 0.75 * count && calls <= 1.25 * count + 1; }
};

std::optional<Outliers> outliers_in(const Trend& trend) {
  if (trend.slow == nullptr || trend.slow->calls == 0) return std::nullopt;
  const SlowCalls& slow = *trend.slow;
  const CallSlice all = trend.series.sum();
  const double calls = static_cast<double>(all.calls) / trend.ranks;
  const double slow_calls = static_cast<double>(slow.calls) / trend.ranks;
  const double usual = ratio((all.time - slow.time) / trend.ranks, calls - slow_calls);
  Outliers found{slow_calls, slow.time / static_cast<double>(slow.calls), usual, 0};
  if (const std::optional<Rhythm> rhythm = rhythm_in(slow.longest, calls, slow_calls)) {
    found.period = rhythm->period;
    found.count = std::min(std::round(calls / static_cast<double>(rhythm->period)), slow_calls);
    // Of many, only the longest were kept, and those are no fair sample.
    found.each = std::min(rhythm->each, slow.time / trend.ranks / found.count);
  } else if (static_cast<double>(slow.bursts) / trend.ranks < std::max(3.0, slow_calls / 2)) {
    return std::nullopt;  // A slow phase, not slow steps.
  }
  const bool is_rare = found.count * kCallsForEachSlowOne <= calls;
  return is_rare && usual > 0 && found.each > usual ? std::optional(found) : std::nullopt;
}

/// The time that a path inside the step has in the slow steps beyond the others, as far as its own
/// calls show: it is called only in those, or is slow as often as they are.
double excess_within(const ProgramReport& report, NodeId id, const Outliers& steps) {
  const PathFigures& path = report.paths[id];
  // A path that only one rank has is called less often in the mean.
  if (steps.are_about(
          ratio(static_cast<double>(report.tree[id].calls), report.tree[id].rank_time.ranks)))
    return path.work.value;
  const auto trend = report.trends.find(id);
  const std::optional<Outliers> own =
      trend != report.trends.end() ? outliers_in(trend->second) : std::nullopt;
  return own && steps.are_about(own->count) ? own->excess() : 0;
}

NodeId innermost_slow(const ProgramReport& report, const Savings& savings, NodeId id,
                      const Outliers& steps) {
  while (true) {
    const std::vector<NodeId>& children = savings.children(id);
    const auto found = std::find_if(children.begin(), children.end(), [&](NodeId child) {
      return excess_within(report, child, steps) > steps.excess() / 2;
    });
    if (found == children.end()) return id;
    id = *found;
  }
}

/// With no region round a step, only the paths that come once in each show that a kernel's long
/// calls do so too.
bool come_in_every_step(const ProgramReport& report, const Savings& savings, NodeId id,
                        const Outliers& slow) {
  if (report.tree[id].kind == Kind::region) return false;
  double work_as_often = 0;
  for (const NodeId sibling : savings.children(report.tree[id].parent)) {
    if (slow.are_about(report.paths[sibling].calls))
      work_as_often += report.paths[sibling].work.value;
  }
  return work_as_often > report.paths[id].work.value;
}

/// Takes from a region's own time first if that can hold it, since no path inside has shown it.
double take_excess(const ProgramReport& report, Savings& savings, NodeId id, double excess) {
  // Output is the usual cause, and another finding may have that time already.
  for (const NodeId call : report.io_calls) {
    NodeId around = call;
    while (around > id) around = report.tree[around].parent;
    if (around == id) excess -= report.paths[call].time.value - savings.left_at(call);
  }
  if (excess <= 0) return 0;
  if (report.paths[id].self.value >= excess && !report.has_device_times())
    return savings.take(id, excess);
  return std::min(savings.take_whole(id, ratio(excess, report.paths[id].work.value)), excess);
}

}  // namespace

Finding slow_steps(const ProgramReport& report, Savings& savings) {
  Finding finding{"A few steps take far longer than the rest",
                  "Look there for what is done only now and then, such as output, a rebuild or a "
                  "resize. Do it less often, or beside the other work."};
  finding.is_upper_bound = true;
  for (const auto& [id, trend] : report.trends) {
    const Node& node = report.tree[id];
    // Inside a step, a rare long call may be in every step, as on a multigrid's finest level.
    if (id == kRoot || node.kind == Kind::call || is_in_a_loop(report, node.parent)) continue;
    const std::optional<Outliers> steps = outliers_in(trend);
    if (!steps || report.share_of_run(steps->excess()) < 0.01) continue;
    if (come_in_every_step(report, savings, id, *steps)) continue;
    // Other programs also make some steps slow, but not at even distances.
    if (steps->period == 0 &&
        report.share_of_run(steps->excess() - 2 * report.contention.seconds) < 0.05)
      continue;

    const NodeId inner = innermost_slow(report, savings, id, *steps);
    const double seconds = take_excess(report, savings, inner, steps->excess());
    if (seconds <= 0) continue;
    const std::string period = count_text(static_cast<double>(steps->period));
    finding.add({inner, seconds}, "{} of the {} calls of {}{} take {} each, and the others {}{}",
                count_text(std::round(steps->count)), count_text(report.paths[id].calls),
                mention(report, id), steps->period > 0 ? ", one in every " + period + ',' : "",
                time_text(steps->each), time_text(steps->usual),
                inner != id ? "; most of the difference is in " + mention(report, inner) : "");
    finding.places.back().other_node = id;
  }
  return finding;
}

}  // namespace kp
