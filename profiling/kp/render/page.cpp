#include "render/page.hpp"

#include <numeric>

#include "figures/ranking.hpp"
#include "render/names.hpp"

namespace kp {
namespace {

// These bound the page, whatever the profile.
constexpr std::size_t kMostPageRows = 2000;
constexpr std::size_t kMostFrames = 160'000;
constexpr std::size_t kMostDetailed = 3000;
constexpr std::size_t kNameWidth = 80;

/// A position or a size needs few digits, and there are many.
void write_brief(JsonWriter& json, double value) {
  std::isfinite(value) ? json.document(formatted("{:.5g}", value)) : json.value(0);
}

void write_ticks(JsonWriter& json, std::string_view key, const Axis& axis) {
  json.key(key).array(axis.ticks, [&](const auto& tick) {
    json.tuple([&] {
      write_brief(json, axis.place_of(tick.first));
      json.value(tick.second);
    });
  });
}

}  // namespace

void write_page_table(JsonWriter& json, const Table& whole) {
  const Table table = whole.cut(kMostPageRows);
  std::vector<std::string> names;
  names.reserve(table.rows.size());
  for (const Table::Row& row : table.rows) names.push_back(row.name);
  names = shortened_apart(names, kNameWidth);
  json.field("title", printable(table.title)).field("nameHeading", table.name_heading);
  json.field("isByLabel", table.is_by_label);
  json.key("headings").array(table.columns, [&](const Table::Column& column) {
    json.value(column.heading);
  });
  json.key("rows").objects(table.rows, [&, name = names.begin()](const Table::Row& row) mutable {
    json.field("name", *name + printable(row.suffix));
    if (*name++ != printable(row.name)) json.field("fullName", printable(row.name));
    if (!row.source.empty()) json.field("source", printable(row.source));
    if (row.node) json.field("node", *row.node);
    if (row.is_rest) json.field("isRest", true);
    json.key("values").array(row.figures, [&](const Amount& figure) { json.value(figure.value); });
    json.key("texts").array(row.figures,
                            [&, column = table.columns.begin()](const Amount& figure) mutable {
                              json.value(cell_text(figure, column++->unit));
                            });
  });
}

void write_page_plot(JsonWriter& json, const Plot& plot) {
  constexpr std::array<const char*, 4> kLineStyles{"line", "steps", "dots", "ideal"};
  json.field("title", printable(plot.title)).field("xTitle", plot.x_title);
  write_ticks(json, "xTicks", plot.x);
  write_ticks(json, "yTicks", plot.y);
  json.key("lines").objects(plot.lines, [&](const Plot::Line& line) {
    json.field("name", line.name)
        .field("style", kLineStyles.at(static_cast<std::size_t>(line.style)));
    json.key("points").objects(line.points, [&](const Plot::Point& it) {
      write_brief(json.key("x"), plot.x.place_of(it.x));
      write_brief(json.key("y"), plot.y.place_of(it.y));
      json.field("text", it.text);
      if (!it.range) return;
      json.key("range").array(std::array{it.range->first, it.range->second},
                              [&](double end) { write_brief(json, plot.y.place_of(end)); });
    });
  });
}

void write_page_facts(JsonWriter& json, const PathFacts& facts) {
  json.key("facts").array(facts, [&](const auto& fact) {
    json.array(std::array{printable(fact.first), printable(fact.second)});
  });
}

void write_page_graph(JsonWriter& json, const PageGraph& graph) {
  std::vector<NodeId> ids(graph.weights.size());
  std::iota(ids.begin(), ids.end(), kRoot);
  std::vector<NodeId> heaviest = ids;
  sort_largest_first(heaviest, [&](NodeId id) { return graph.weights[id]; });
  std::vector<std::size_t> ranks(ids.size());
  for (std::size_t rank = 0; rank < heaviest.size(); ++rank) ranks[heaviest[rank]] = rank;
  for (NodeId id : graph.always_detailed) {
    for (; ranks[id] >= kMostDetailed; id = graph.frame(id).parent) ranks[id] = 0;
  }

  json.field("title", graph.title).field("measureTitle", graph.measure_title);
  json.field("note",
             ids.size() <= kMostFrames
                 ? ""
                 : formatted("Of {} paths, this page has the {} longest.",
                             count_text(static_cast<double>(ids.size())), count_text(kMostFrames)));
  json.key("measures").objects(graph.measures, [&](const PageGraph::Measure& it) {
    json.field("name", it.name).field("whole", it.whole);
  });
  json.key("styles").objects(graph.styles, [&](const PageGraph::Style& it) {
    json.field("key", it.key).field("phrase", it.phrase);
  });
  json.key("frames").array(ids, [&](NodeId id) {
    if (ranks[id] >= kMostFrames) return static_cast<void>(json.null());
    const PageGraph::Frame frame = graph.frame(id);
    json.tuple([&] {
      json.value(frame.parent).value(frame.style);
      json.value(ranks[id] < kMostDetailed ? printable(frame.name)
                                           : shortened(frame.name, kNameWidth));
      for (const PageGraph::Measure& measure : graph.measures) {
        write_brief(json, measure.extent(id));
        json.value(measure.text(id));
      }
    });
  });
  json.key("details").object([&] {
    for (const NodeId id : ids) {
      if (ranks[id] < kMostDetailed)
        json.key(std::to_string(id)).object([&] { graph.write_details(id); });
    }
  });
}

}  // namespace kp
