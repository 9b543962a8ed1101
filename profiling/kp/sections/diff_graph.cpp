// The flame graph of a diff's page.
#include <algorithm>

#include "figures/trends.hpp"
#include "render/page.hpp"
#include "runtime/base/text.hpp"
#include "sections/studies.hpp"

namespace kp {
namespace {

using Times = PathPair::Times;

enum class Tone : std::uint8_t {
  // Of the rulings on a path's two clocks, the earlier one here counts.
  slower,
  noisy,
  faster,
  maybe_slower,
  same,
  maybe_faster,
  unknown,
  added,
  removed
};

std::vector<PageGraph::Style> styles_of(const Comparison& comparison, bool is_judged) {
  const char* doubt = is_judged ? "but small or uncertain" : "but not judged";
  return {{"slower", "regression", "▲"},
          {"noisy", "too noisy to judge", "◆"},
          {"faster", "improvement", "▼"},
          {"maybe-slower", formatted("slower, {}", doubt), "△"},
          {"same", formatted("within {:g}%", 100 * comparison.tolerance)},
          {"maybe-faster", formatted("quicker, {}", doubt), "▽"},
          {"unknown", "not compared", "?"},
          {"kernels", "new", "+"},
          {"device_wait", "gone", "×"}};
}

Amount time_on(Clock clock, const Times& times) {
  return clock == Clock::host ? Amount{times.host, times.host_basis}
                              : Amount{times.device, times.device_basis};
}

/// The host's, unless both sides know the time of its work on a device.
Clock working_clock(const PathPair& path) {
  const bool is_on_device =
      path.before.device + path.after.device > 0 && contains(kKernels | kCopies, path.kind) &&
      std::max(path.before.device_basis, path.after.device_basis) != Basis::unknown;
  return is_on_device ? Clock::device : Clock::host;
}

struct PathVerdict {
  Tone tone;
  Clock clock;  ///< Whose times it rests on.
};

/// For a path on which there is no ruling.
Tone tone_by_size(const PathPair& path, double tolerance) {
  if (!path.before.is_there) return Tone::added;
  if (!path.after.is_there) return Tone::removed;
  const Amount before = time_on(working_clock(path), path.before);
  const Amount after = time_on(working_clock(path), path.after);
  if (!before.is_known() || !after.is_known()) return Tone::unknown;
  if (std::abs(after.value - before.value) <= tolerance * before.value) return Tone::same;
  return after.value > before.value ? Tone::maybe_slower : Tone::maybe_faster;
}

std::vector<PathVerdict> verdicts_of(const Comparison& comparison, bool is_judged) {
  std::vector<PathVerdict> verdicts;
  verdicts.reserve(comparison.paths.size());
  for (const PathPair& path : comparison.paths)
    verdicts.push_back({tone_by_size(path, comparison.tolerance), working_clock(path)});
  for (const Change& change : comparison.changes) {
    const Ruling ruling = change.judgement.verdict;
    if (!is_judged || !change.is_of_a_time() || !change.node || ruling == Ruling::none) continue;
    const Tone tone = ruling == Ruling::regression  ? Tone::slower
                      : ruling == Ruling::too_noisy ? Tone::noisy
                                                    : Tone::faster;
    if (PathVerdict& it = verdicts[*change.node]; tone < it.tone)
      it = {tone, change.what == Change::What::time ? Clock::host : Clock::device};
  }
  return verdicts;
}

std::string change_text(const PathPair& path, Clock clock) {
  const Amount before = time_on(clock, path.before);
  const Amount after = time_on(clock, path.after);
  if (!path.before.is_there) return "now " + text_of(after, Unit::time);
  if (!path.after.is_there) return "was " + text_of(before, Unit::time);
  const std::optional<double> growth = growth_of(before, after);
  return formatted("from {} to {}{}", text_of(before, Unit::time), text_of(after, Unit::time),
                   growth ? formatted(" ({:+.1f}%)", 100 * *growth) : "");
}

class DiffGraph {
 public:
  DiffGraph(const Comparison& comparison, bool is_judged)
      : comparison_(comparison),
        paths_(comparison.paths),
        styles_(styles_of(comparison, is_judged)),
        verdicts_(verdicts_of(comparison, is_judged)),
        has_device_(paths_[kRoot].before.device + paths_[kRoot].after.device > 0) {}

  void write(JsonWriter& json) const {
    PageGraph graph{"What changed",
                    "Widths are the times",
                    {},
                    styles_,
                    std::vector<double>(paths_.size()),
                    [&](NodeId id) {
                      const PathPair& path = paths_[id];
                      // Its place among the measures below.
                      const std::size_t measure = (clock_to_show(id) == Clock::device ? 2 : 0) +
                                                  (path.after.is_there ? 0 : 1);
                      return PageGraph::Frame{path.parent,
                                              static_cast<std::size_t>(verdicts_[id].tone),
                                              id == kRoot ? "whole run" : path.name, measure};
                    },
                    [&](NodeId id) { write_page_facts(json, facts_of(id)); }};
    for (const Clock clock : {Clock::host, Clock::device}) {
      if (clock == Clock::device && !has_device_) break;
      graph.measures.push_back(measure_of("after", &PathPair::after, clock));
      graph.measures.push_back(measure_of("before", &PathPair::before, clock));
    }
    for (const PageGraph::Measure& measure : graph.measures) {
      for (NodeId id = kRoot; id < paths_.size(); ++id)
        graph.weights[id] += measure.extent(id).value;
    }
    write_page_graph(json, graph);
  }

 private:
  /// That of its verdict. The graph opens on the root's, which is that of the gravest ruling
  /// anywhere, and the device's if either would do.
  Clock clock_to_show(NodeId id) const {
    if (id != kRoot) return verdicts_[id].clock;
    PathVerdict gravest{Tone::maybe_slower,
                        paths_[kRoot].after.device > 0 ? Clock::device : Clock::host};
    for (const PathVerdict& it : verdicts_) {
      if (it.tone < gravest.tone || (it.tone == gravest.tone && it.clock == Clock::device))
        gravest = it;
    }
    return gravest.clock;
  }

  std::string on(Clock clock) const {
    return has_device_ ? formatted(" on the {}", name_of(clock)) : "";
  }

  /// Names its clock unless that is `understood`.
  std::string verdict_text(NodeId id, std::optional<Clock> understood = {}) const {
    const auto [tone, clock] = verdicts_[id];
    const std::string& phrase = styles_[static_cast<std::size_t>(tone)].phrase;
    const bool needs_clock = has_device_ && tone < Tone::added && understood != clock;
    return needs_clock ? formatted("{},{}", phrase, on(clock)) : phrase;
  }

  std::string spread_text(NodeId id) const {
    const Clock clock = verdicts_[id].clock;
    std::vector<std::string> sides;
    const auto add = [&](const Times& times, std::size_t runs, const char* side) {
      if (!times.is_there || runs < 2) return;
      const double spread = clock == Clock::host ? times.host_spread : times.device_spread;
      sides.push_back(
          formatted("{} {}", text_of({spread, time_on(clock, times).basis}, Unit::time), side));
    };
    add(paths_[id].before, comparison_.runs_before, "before");
    add(paths_[id].after, comparison_.runs_after, "after");
    return sides.empty() ? "unknown, from one run" : joined(sides, " and ") + on(clock);
  }

  PathFacts facts_of(NodeId id) const {
    const PathPair& path = paths_[id];
    PathFacts facts{{"verdict", verdict_text(id)},
                    {has_device_ ? "on the host" : "time", change_text(path, Clock::host)}};
    if (path.before.device + path.after.device > 0) {
      facts.emplace(facts.begin() + (working_clock(path) == Clock::device ? 1 : 2), "on the device",
                    change_text(path, Clock::device));
    }
    facts.emplace_back("spread", spread_text(id));
    if (id != kRoot) facts.emplace_back("kind", name_of(path.kind));
    return facts;
  }

  /// Medians need not add up, so a frame is as wide as its children at least.
  PageGraph::Measure measure_of(const char* name, Times PathPair::*side, Clock clock) const {
    std::vector<Amount> extents(paths_.size());
    for (auto id = static_cast<NodeId>(paths_.size()); id-- > 0;) {
      const Amount time = time_on(clock, paths_[id].*side);
      extents[id] = {std::max(extents[id].value, time.value), time.basis};
      if (id != kRoot) extents[paths_[id].parent].value += extents[id].value;
    }
    const std::string full_name = has_device_ ? formatted("{},{}", name, on(clock)) : name;
    const bool has_repeats = comparison_.runs_before + comparison_.runs_after > 2;
    return {full_name, (paths_[kRoot].*side).host, "the run " + full_name,
            [extents](NodeId id) { return extents[id]; },
            [this, clock, has_repeats](NodeId id) {
              return formatted("{}{}; {}{}", change_text(paths_[id], clock), on(clock),
                               verdict_text(id, clock),
                               has_repeats ? "; spread " + spread_text(id) : "");
            }};
  }

  const Comparison& comparison_;
  const std::vector<PathPair>& paths_;
  std::vector<PageGraph::Style> styles_;  // By tone.
  std::vector<PathVerdict> verdicts_;
  bool has_device_;
};

}  // namespace

void write_differential_graph(JsonWriter& json, const Comparison& comparison, bool judges_times) {
  DiffGraph(comparison, judges_times).write(json);
}

}  // namespace kp
