// The page's data for a diff and for a scaling study.
#include <algorithm>

#include "render/names.hpp"
#include "render/page.hpp"
#include "sections/views.hpp"

namespace kp {
namespace {

constexpr std::size_t kMostStudyRows = 2000;

void write_page_grid(JsonWriter& json, const Grid& grid) {
  json.field("title", "").field("nameHeading", grid.headings.back());
  json.key("headings").array(std::vector(grid.headings.begin(), grid.headings.end() - 1));
  json.key("rows").objects(grid.rows, [&](const Grid::Row& row) {
    const std::string name = shortened(row.name, 120);
    json.field("name", name).key("texts").array(row.cells).key("values").array(row.values);
    if (name != printable(row.name)) json.field("fullName", printable(row.name));
    if (!row.source.empty()) json.field("source", printable(row.source));
    if (row.node) json.field("node", *row.node);
  });
}

/// What comes before the first heading stands above the graph and the plots.
void write_page_document(JsonWriter& json, const Document& document,
                         const std::vector<Plot>& plots) {
  using Role = Document::Type;
  const std::vector<Document::Block>& blocks = document.blocks;
  const auto write = [&](const Document::Block& it) {
    json.field("type", it.type == Role::heading ? "heading"
                       : it.type == Role::alert ? "alert"
                       : it.type == Role::aside ? "aside"
                                                : "");
    json.field("text", printable(it.text));
    if (it.type == Role::grid) json.key("table").object([&] { write_page_grid(json, it.grid); });
  };
  const auto body = std::find_if(blocks.begin(), blocks.end(),
                                 [](const auto& it) { return it.type == Role::heading; });
  json.field("command", printable(blocks.front().text));
  json.key("lead").objects(std::vector(blocks.begin() + 1, body), write);
  json.key("blocks").objects(std::vector(body, blocks.end()), write);
  json.key("plots").objects(plots, [&](const Plot& it) { write_page_plot(json, it); });
}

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
    if (change.what > Change::What::device_time) continue;
    if (change.judgement.is_improvement && tones[*change.node] != Tone::slower)
      tones[*change.node] = Tone::faster;
    if (change.judgement.verdict == Ruling::regression) tones[*change.node] = Tone::slower;
  }
  return tones;
}

using TimeOf = double PathPair::Times::*;

std::string change_text(const PathPair& path, TimeOf time) {
  const Amount::Basis basis = path.is_estimate && time == &PathPair::Times::host
                                  ? Amount::Basis::estimated
                                  : Amount::Basis::measured;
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

}  // namespace

std::vector<std::string> page_data_of(const Diff& diff) {
  std::vector<std::string> pages;
  for (const ProgramDiff& program : diff.programs) {
    Document document = document_of(program, diff.rules, kMostStudyRows);
    std::vector<Document::Block> verdicts = overview_of(diff).blocks;
    for (Document::Block& block : verdicts) block.type = Document::Type::paragraph;
    verdicts.insert(
        verdicts.begin(),
        {program.verdict == Ruling::none && !program.is_unchecked() ? Document::Type::paragraph
                                                                    : Document::Type::alert,
         program.verdict == Ruling::regression  ? "It regressed."
         : program.is_unchecked()               ? "Its counts cannot be judged."
         : program.verdict == Ruling::too_noisy ? "It is too noisy to judge."
                                                : "It did not regress."});
    document.blocks.insert(document.blocks.begin() + 1, verdicts.begin(), verdicts.end());
    JsonWriter json;
    json.object([&] {
      write_page_document(json, document, {});
      json.key("graph").object([&] { write_differential_graph(json, program.comparison); });
    });
    pages.push_back(json.take());
  }
  return pages;
}

std::string page_data_of(const Scaling& scaling) {
  JsonWriter json;
  json.object([&] {
    write_page_document(json, document_of(scaling, kMostStudyRows), scaling_plots(scaling));
  });
  return json.take();
}

}  // namespace kp
