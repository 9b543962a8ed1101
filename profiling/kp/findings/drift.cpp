// Calls that take ever longer as the run goes on.
#include "findings/rules.hpp"

namespace kp {
namespace {

/// What a path adds to each call of the drifting one above it, early and late in the run.
struct Contribution {
  NodeId node;
  CallSlice early;
  CallSlice late;
  double early_steps;  // Those of as many ranks as the slices are of.
  double late_steps;

  double growth() const { return ratio(late.time, late_steps) - ratio(early.time, early_steps); }
};

Contribution contribution_of(const ProgramReport& report, NodeId id, NodeId step,
                             const Drift& drift) {
  const Trend& own = report.trends.at(id);
  const Trend& steps = report.trends.at(step);
  const auto steps_in = [&](const Drift::Window& window) {
    return static_cast<double>(steps.series.sum(window.first, window.end).calls) * own.ranks /
           steps.ranks;
  };
  const auto calls_in = [&](const Drift::Window& window) {
    CallSlice sum = own.series.sum(window.first, window.end);
    if (drift.is_of_quickest_calls) sum.time = sum.least * static_cast<double>(sum.calls);
    return sum;
  };
  return {id, calls_in(drift.early), calls_in(drift.late), steps_in(drift.early),
          steps_in(drift.late)};
}

/// The innermost path that has more than half of the growth of `whole`.
Contribution innermost_growing(const ProgramReport& report, const Savings& savings,
                               const Contribution& whole, const Drift& drift) {
  Contribution found = whole;
  for (NodeId parent = kRoot; whole.growth() > 0 && parent != found.node;) {
    parent = found.node;
    double most = whole.growth() / 2;
    for (const NodeId child : savings.children(parent)) {
      if (report.trends.count(child) == 0) continue;
      const Contribution part = contribution_of(report, child, whole.node, drift);
      if (part.growth() <= most) continue;
      most = part.growth();
      found = part;
    }
  }
  return found;
}

std::string how_it_grows(const Contribution& part) {
  const double calls_at_first = ratio(static_cast<double>(part.early.calls), part.early_steps);
  const double calls_at_last = ratio(static_cast<double>(part.late.calls), part.late_steps);
  if (part.early.calls == 0) return "which is not called at first";
  if (calls_at_last / calls_at_first > ratio(part.late.each(), part.early.each()))
    return formatted("which is called {} times as often",
                     three_digits(calls_at_last / calls_at_first));
  return "whose own calls grow longer";
}

void add_drift(Finding& finding, const ProgramReport& report, Savings& savings, NodeId step,
               const Drift& drift) {
  const Contribution whole = contribution_of(report, step, step, drift);
  const Contribution inner = innermost_growing(report, savings, whole, drift);
  const double added = drift.share * report.paths[step].work.value;
  const double inner_share =
      inner.node == step ? 1 : std::min(ratio(inner.growth(), whole.growth()), 1.0);
  const auto take = [&](NodeId id, double time) {
    return savings.take_whole(id, ratio(time, report.paths[id].work.value));
  };
  double seconds = take(inner.node, inner_share * added);
  if (inner.node != step) seconds += take(step, (1 - inner_share) * added);

  if (seconds <= 0) return;
  finding.add({inner.node, std::min(seconds, added)}, "Over the run, {} of {} grow from {} to {}{}",
              drift.is_of_quickest_calls ? "the quickest calls" : "the calls",
              mention(report, step), time_text(drift.at_first), time_text(drift.at_last),
              report.trends.at(step).clock == Clock::device ? " on the device" : "");
  if (inner.node == step) return;
  finding.places.back().other_node = step;
  append(finding.places.back().evidence, "; {:.0f}% of the growth is in {}, {}", 100 * inner_share,
         mention(report, inner.node), how_it_grows(inner));
}

/// Places that share a label may take turns, and then its series is none of theirs.
bool is_of_one_place(const ProgramReport& report, NodeId id) {
  double all = 0;
  double most = 0;
  for (const auto& [site, times] : report.profile.code.sites_of(id)) {
    all += static_cast<double>(times.calls);
    most = std::max(most, static_cast<double>(times.calls));
  }
  return most >= 0.9 * all;
}

/// The most that a space held in a window of a series.
double most_live(const SpaceProfile& space, const Series& series, const Drift::Window& window) {
  std::uint64_t most = 0;
  for (const MemoryPoint& point : space.peak.timeline) {
    if (point.time >= series.start_of(window.end)) break;
    most = point.time < series.start_of(window.first) ? point.bytes : std::max(most, point.bytes);
  }
  return static_cast<double>(most);
}

/// Views that double, and not by piling up, hold a larger problem, which must take longer.
bool has_the_problem_grown(const ProgramReport& report, const Series& series, const Drift& drift) {
  double early = 0;
  double late = 0;
  for (const SpaceProfile& space : report.profile.spaces) {
    early += most_live(space, series, {drift.early.first, drift.early.first + 1});
    late += most_live(space, series, drift.late);
  }
  return late > 2 * early && growing_memory(report).places.empty();
}

/// A loop that never waits for its GPU runs ahead until the queue of launches is full, and from
/// then on keeps the GPU's pace. That is no growth, unless it ends well above the GPU's mean.
bool only_fills_the_queue(const PathFigures& path, const Drift& drift) {
  const bool waits = path.account[Part::device_wait].value > 0.1 * path.time.value;
  return !waits && drift.at_last < kLeastGradualGrowth * path.device_time.over(path.calls).value;
}

}  // namespace

Finding drift(const ProgramReport& report, Savings& savings) {
  Finding finding{"It slows down as it runs",
                  "Look there for something that piles up, such as a list that is never cleared, "
                  "data that loses its order, or a solver that needs ever more iterations. If the "
                  "problem itself grows, this is to be expected."};
  finding.is_upper_bound = true;
  const bool is_busy = report.contention.share > 0.02;
  std::vector<bool> is_explained(report.tree.size());
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    is_explained[id] = is_explained[report.tree[id].parent];
    const auto trend = report.trends.find(id);
    if (is_explained[id] || trend == report.trends.end() ||
        report.paths[id].calls < 2 * kCallsOfALoop || !is_of_one_place(report, id))
      continue;
    // A wait is the difference of two ranks' times, so a little noise multiplies it.
    const PathFigures& path = report.paths[id];
    const bool is_a_wait = path.account[Part::mpi_wait].value > path.time.value / 2;
    const bool by_quickest = (is_busy || is_a_wait) && trend->second.clock == Clock::host;
    const std::optional<Drift> found =
        drift_in(trend->second.series, by_quickest, report.contention.share);
    if (!found || report.share_of_run(found->share * path.work.value) < 0.01) continue;
    if (trend->second.clock == Clock::host && only_fills_the_queue(path, *found)) continue;
    is_explained[id] = true;
    if (!has_the_problem_grown(report, trend->second.series, *found))
      add_drift(finding, report, savings, id, *found);
  }
  return finding;
}

}  // namespace kp
