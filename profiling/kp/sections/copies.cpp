#include "render/names.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

Table copy_table(const ProgramReport& report, std::string title, std::string name_heading) {
  Table table{std::move(title),
              {{"bytes", Unit::bytes, true},
               {"calls", Unit::count, true},
               {"time", Unit::time, true},
               {"rate", Unit::rate}},
              std::move(name_heading)};
  if (report.has_device_times()) table.columns.push_back({"clock"});
  return table;
}

Table::Row row_of(const CopyDirection& copy, const std::string& from, const std::string& to) {
  const bool moves_nothing = copy.type == CopyType::onto_itself || copy.time.value == 0;
  const Amount rate = Amount{copy.bytes, copy.time.basis}.over(copy.time.value);
  const std::array<std::string, 3> origins{from, "(fill)", "(onto itself)"};
  return {
      {copy.bytes, copy.calls, copy.time, moves_nothing ? kNoFigure : rate, cell_of(copy.clock)},
      origins.at(static_cast<std::size_t>(copy.type)) + " -> " + to};
}

std::vector<CopyDirection> directions_of(const ProgramReport& report, CopyType type) {
  std::vector<CopyDirection> chosen;
  for (const CopyDirection& it : report.directions) {
    if (it.type == type) chosen.push_back(it);
  }
  return chosen;
}

}  // namespace

void show_copies(Document& out, const Analysis& report) {
  if (out.is_summary() || report.copies.empty()) return;
  out.figure([&](JsonWriter& json) {
    json.key("transfers").objects(directions_of(report, CopyType::transfer), [&](const auto& it) {
      json.field("from", printable(it.from_space)).field("to", printable(it.to_space));
      json.field("bytes", bytes_text(it.bytes));
    });
  });
  Table by_direction = copy_table(report, "Copies by direction", "direction");
  for (const CopyDirection& it : report.directions)
    by_direction.rows.push_back(row_of(it, it.from_space, it.to_space));
  out.add(std::move(by_direction));

  Table by_caller = copy_table(report, "Copies by caller", "source -> destination");
  for (const NodeId id : report.copies) {
    const CopyRoute& route = *report.tree[id].copy;
    const PathFigures& copy = report.paths[id];
    Table::Row& row = by_caller.rows.emplace_back(
        row_of({"", "", route.type, copy.calls, copy.bytes, copy.work, copy.clock},
               label_text(route.from_label),
               label_text(route.to_label) + ", in " + report.path_of(report.tree[id].parent)));
    row.source = brief_text(report.sources.of(id));
    row.node = id;
  }
  out.add(std::move(by_caller));
}

void write_copies(JsonWriter& json, const Analysis& report) {
  for (const auto& [key, type] : {std::pair("copies", CopyType::transfer),
                                  {"fills", CopyType::fill},
                                  {"self_copies", CopyType::onto_itself}}) {
    json.key(key).objects(directions_of(report, type), [&](const CopyDirection& it) {
      if (it.type != CopyType::fill) json.field("from_space", it.from_space);
      json.field("to_space", it.to_space).field("calls", it.calls).field("bytes", it.bytes);
      json.field("time", it.time.value).field("clock", name_of(it.clock));
    });
  }
}

}  // namespace kp
