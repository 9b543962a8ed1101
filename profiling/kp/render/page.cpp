#include "render/page.hpp"

#include <algorithm>
#include <numeric>

#include "render/document.hpp"
#include "render/names.hpp"
#include "render/page/page_files.hpp"

namespace kp {
namespace {

// These bound the page, whatever the profile.
constexpr std::size_t kMostFrames = 160'000;
constexpr std::size_t kMostDetailed = 3000;
constexpr std::size_t kNameWidth = 80;

void write_page_table(JsonWriter& json, const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.rows.size());
  for (const Table::Row& row : table.rows) names.push_back(row.name);
  names = shortened_apart(names, kNameWidth);
  json.field("title", printable(table.title)).field("nameHeading", table.name_heading);
  json.field("isByLabel", table.is_by_label).field("isInPanel", table.is_in_panel);
  json.key("headings").array(table.columns, [&](const Table::Column& column) {
    json.value(printable(column.heading));
  });
  json.key("rows").objects(table.rows, [&, name = names.begin()](const Table::Row& row) mutable {
    json.field("name", *name + printable(row.suffix));
    if (*name++ != printable(row.name)) json.field("fullName", printable(row.name));
    if (!row.source.empty()) json.field("source", printable(row.source));
    if (row.node) json.field("node", *row.node);
    if (row.is_rest) json.field("isRest", true);
    json.key("values").array(row.figures, [&](const Amount& figure) { json.value(figure.value); });
    json.key("texts").tuple([&] {
      for (std::size_t i = 0; i < table.columns.size(); ++i) json.value(table.text_at(row, i));
    });
  });
}

}  // namespace

void write_page_facts(JsonWriter& json, const PathFacts& facts) {
  json.key("facts").array(facts, [&](const auto& fact) {
    json.array(std::array{printable(fact.first), printable(fact.second)});
  });
}

void write_page_graph(JsonWriter& json, const PageGraph& graph) {
  std::vector<PageGraph::Id> ids(graph.weights.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::vector<PageGraph::Id> heaviest = ids;
  std::stable_sort(heaviest.begin(), heaviest.end(),
                   [&](auto a, auto b) { return graph.weights[a] > graph.weights[b]; });
  std::vector<std::size_t> ranks(ids.size());
  for (std::size_t rank = 0; rank < heaviest.size(); ++rank) ranks[heaviest[rank]] = rank;
  for (PageGraph::Id id : graph.always_detailed) {
    for (; ranks[id] >= kMostDetailed; id = graph.frame(id).parent) ranks[id] = 0;
  }

  json.field("title", graph.title).field("measureTitle", graph.measure_title);
  json.field("note",
             ids.size() <= kMostFrames
                 ? ""
                 : formatted("Of {} paths, this page has the {} longest.",
                             count_text(static_cast<double>(ids.size())), count_text(kMostFrames)));
  json.key("measures").objects(graph.measures, [&](const PageGraph::Measure& it) {
    std::string bases;
    for (const PageGraph::Id id : ids)
      bases += std::string_view("=~?").at(static_cast<std::size_t>(it.extent(id).basis));
    json.field("name", it.name).field("whole", it.whole).field("wholeName", it.whole_name);
    json.field("bases", bases);
  });
  json.key("styles").objects(graph.styles, [&](const PageGraph::Style& it) {
    json.field("key", it.key).field("phrase", it.phrase).field("sign", it.sign);
  });
  std::string own_measures;
  json.key("frames").array(ids, [&](PageGraph::Id id) {
    const PageGraph::Frame frame = graph.frame(id);
    own_measures += std::to_string(frame.measure);
    if (ranks[id] >= kMostFrames) return static_cast<void>(json.null());
    json.tuple([&] {
      json.value(frame.parent).value(frame.style);
      json.value(ranks[id] < kMostDetailed ? printable(frame.name)
                                           : shortened(frame.name, kNameWidth));
      for (const PageGraph::Measure& measure : graph.measures) {
        json.brief(measure.extent(id).value);
        json.value(measure.text(id));
      }
    });
  });
  json.field("ownMeasures", own_measures);
  json.key("details").object([&] {
    for (const PageGraph::Id id : ids) {
      if (ranks[id] < kMostDetailed)
        json.key(std::to_string(id)).object([&] { graph.write_details(id); });
    }
  });
}

std::string page_data_of(const Document& document) {
  constexpr std::array kTypes{"title", "section", "heading", "paragraph", "alert",
                              "aside", "command", "listing", "table",     "figure"};
  JsonWriter json;
  json.objects(document.blocks, [&](const Document::Block& it) {
    json.field("type", kTypes.at(static_cast<std::size_t>(it.type)))
        .field("text", it.type == Text::listing ? it.text : printable(it.text));
    if (it.type == Text::table) json.key("table").object([&] { write_page_table(json, it.table); });
    if (it.type == Text::section) {
      json.field("id", it.data);
    } else if (!it.data.empty()) {
      json.key("figure").document(it.data);
    }
  });
  return json.take();
}

std::string page_of(const std::vector<std::string>& documents) {
  std::string page = replace_all(kPageHtml, "/*STYLE*/", kPageStyle);
  page = replace_all(page, "/*SCRIPT*/", kPageScript);
  // With no `<` in it, the data cannot end its element or start a comment.
  return replace_all(page, "/*DATA*/",
                     replace_all('[' + joined(documents, ",") + ']', "<", "\\u003c"));
}

bool is_a_page(std::string_view text) {
  return starts_with(text, "<!doctype html>") &&
         contains(text, "<title>Kokkos Tools report</title>");
}

}  // namespace kp
