// The flame graph of a diff's page.
#include <algorithm>

#include "render/page.hpp"
#include "runtime/base/clock.hpp"
#include "sections/studies.hpp"

namespace kp {
namespace {

enum class Tone : std::uint8_t { slower, maybe_slower, same, maybe_faster, faster, added, removed };

std::vector<Tone> tones_of(const Comparison& comparison) {
  std::vector<Tone> tones;
  tones.reserve(comparison.paths.size());
  for (const PathPair& path : comparison.paths) {
    const bool is_on_device = path.before.device > 0 && contains(kKernels | kCopies, path.kind);
    const double growth = is_on_device ? ratio(path.after.device, path.before.device) - 1
                                       : ratio(path.after.host, path.before.host) - 1;
    tones.push_back(!path.before.is_there                                  ? Tone::added
                    : !path.after.is_there                                 ? Tone::removed
                    : path.before.host == path.after.host && !is_on_device ? Tone::same
                    : growth > comparison.tolerance                        ? Tone::maybe_slower
                    : growth < -comparison.tolerance                       ? Tone::maybe_faster
                                                                           : Tone::same);
  }
  for (const Change& change : comparison.changes) {
    if (!change.is_of_a_time()) continue;
    if (change.judgement.verdict == Ruling::improvement && tones[*change.node] != Tone::slower)
      tones[*change.node] = Tone::faster;
    if (change.judgement.verdict == Ruling::regression) tones[*change.node] = Tone::slower;
  }
  return tones;
}

using TimeOf = double PathPair::Times::*;

std::string change_text(const PathPair& path, TimeOf time) {
  const Basis basis =
      path.is_estimate && time == &PathPair::Times::host ? Basis::estimated : Basis::measured;
  const Amount before{path.before.*time, basis};
  const Amount after{path.after.*time, basis};
  if (!path.before.is_there) return "new, " + text_of(after, Unit::time);
  if (!path.after.is_there) return "gone, was " + text_of(before, Unit::time);
  const std::optional<double> growth = growth_of(before, after);
  return formatted("from {} to {}{}", text_of(before, Unit::time), text_of(after, Unit::time),
                   growth ? formatted(" ({:+.1f}%)", 100 * *growth) : "");
}

/// Medians need not add up, so a frame is as wide as its children at least.
PageGraph::Measure measure_of(const std::vector<PathPair>& paths, std::string name,
                              PathPair::Times PathPair::*side, TimeOf time) {
  std::vector<double> extents(paths.size());
  for (auto id = static_cast<NodeId>(paths.size()); id-- > 0;) {
    extents[id] = std::max(extents[id], paths[id].*side.*time);
    if (id != kRoot) extents[paths[id].parent] += extents[id];
  }
  return {std::move(name), (paths[kRoot].*side).host, [extents](NodeId id) { return extents[id]; },
          [&paths, time](NodeId id) { return change_text(paths[id], time); }};
}

}  // namespace

void write_differential_graph(JsonWriter& json, const Comparison& comparison) {
  const std::vector<PathPair>& paths = comparison.paths;
  const std::vector<Tone> tones = tones_of(comparison);
  const bool has_device = paths[kRoot].before.device > 0 || paths[kRoot].after.device > 0;
  constexpr TimeOf kOnHost = &PathPair::Times::host;
  constexpr TimeOf kOnDevice = &PathPair::Times::device;
  PageGraph graph{
      "What changed",
      "Widths are the times",
      {measure_of(paths, "after", &PathPair::after, kOnHost),
       measure_of(paths, "before", &PathPair::before, kOnHost)},
      {{"slower", "regression"},
       {"maybe-slower", "slower, but small or uncertain"},
       {"same", "within the limit"},
       {"maybe-faster", "quicker, but small or uncertain"},
       {"faster", "quicker"},
       {"kernels", "new"},
       {"device_wait", "gone"}},
      std::vector<double>(paths.size()),
      [&](NodeId id) {
        return PageGraph::Frame{paths[id].parent, static_cast<std::size_t>(tones[id]),
                                id == kRoot ? "whole run" : paths[id].name};
      },
      [&](NodeId id) {
        PathFacts facts{{has_device ? "on the host" : "time", change_text(paths[id], kOnHost)}};
        if (has_device) facts.emplace_back("on the device", change_text(paths[id], kOnDevice));
        if (id != kRoot) facts.emplace_back("kind", name_of(paths[id].kind));
        write_page_facts(json, facts);
      }};
  if (has_device) {
    graph.measures.push_back(
        measure_of(paths, "after, on the device", &PathPair::after, kOnDevice));
    graph.measures.push_back(
        measure_of(paths, "before, on the device", &PathPair::before, kOnDevice));
  }
  for (const PageGraph::Measure& measure : graph.measures) {
    for (NodeId id = kRoot; id < paths.size(); ++id) graph.weights[id] += measure.extent(id);
  }
  write_page_graph(json, graph);
}

}  // namespace kp
