#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "sections/tables.hpp"

namespace kp {
namespace {

std::string located(const ProgramReport& report, const ViewGroup& views) {
  const std::string name = report.name_of_views(views);
  return name == views.label && views.node != kRoot ? name + ", in " + report.path_of(views.node)
                                                    : name;
}

Table copy_table(const ProgramReport& report, std::string title, std::string name_heading) {
  Table table{std::move(title),
              {{"bytes", Unit::bytes, true},
               {"calls", Unit::count, true},
               {"time", Unit::time, true},
               {"rate", Unit::rate}},
              std::move(name_heading)};
  if (report.has_device_times()) table.columns.push_back({"clock", Unit::clock});
  return table;
}

void add_copy_row(Table& table, const CopyDirection& copy, const std::string& from,
                  const std::string& to) {
  const bool moves_nothing = copy.type == CopyType::onto_itself || copy.time == 0;
  std::vector<Amount> figures{
      {copy.bytes},
      {copy.calls},
      {copy.time, copy.basis},
      moves_nothing ? no_figure() : Amount{copy.bytes / copy.time, copy.basis},
      {static_cast<double>(copy.clock)}};
  figures.resize(table.columns.size());
  table.rows.push_back({std::move(figures), copy.type == CopyType::transfer ? from + " -> " + to
                                            : copy.type == CopyType::fill
                                                ? "(fill) -> " + to
                                                : "(onto itself) -> " + to});
}

}  // namespace

Table peak_table(const ProgramReport& report, const SpaceProfile& space) {
  const auto peak = static_cast<double>(space.peak.bytes);
  Table table{
      formatted("Memory in {}: peak {} after {}", space.name, bytes_text(peak),
                time_text(space.peak.time)),
      {{"bytes", Unit::bytes, true}, {"share", Unit::share, true}, {"count", Unit::count, true}},
      "live at the peak"};
  if (const Spread& spread = space.rank_peak; report.has_ranks()) {
    append(table.title, " on rank {} (least {}, mean {})", spread.max_rank,
           bytes_text(spread.min_over(report.profile.ranks.size())),
           bytes_text(report.per_rank(spread.sum)));
  }
  for (const ViewGroup& views : space.peak.views) {
    const auto size = static_cast<double>(views.bytes);
    table.rows.push_back({{{size}, {ratio(size, peak)}, {static_cast<double>(views.count)}},
                          located(report, views)});
    table.rows.back().source = brief_text(report.sources.of(views));
    table.rows.back().node = views.node;
  }
  return table;
}

Table leak_table(const ProgramReport& report) {
  Table table{
      "Never freed", {{"bytes", Unit::bytes, true}, {"count", Unit::count, true}}, "allocation"};
  for (const Leak& leak : report.memory.leaks) {
    table.rows.push_back(
        {{{leak.bytes}, {leak.count}}, leak.space->name + ": " + located(report, *leak.views)});
    table.rows.back().source = brief_text(report.sources.of(*leak.views));
    table.rows.back().node = leak.views->node;
  }
  return table;
}

Table copy_direction_table(const ProgramReport& report) {
  Table table = copy_table(report, "Copies by direction", "direction");
  for (const CopyDirection& it : report.directions)
    add_copy_row(table, it, it.from_space, it.to_space);
  return table;
}

Table copy_caller_table(const ProgramReport& report) {
  Table table = copy_table(report, "Copies by caller", "source -> destination");
  for (const NodeId id : report.copies) {
    const Node& node = report.tree[id];
    const PathFigures& copy = report.paths[id];
    add_copy_row(table,
                 {"", "", node.copy->type, copy.calls, copy.bytes, copy.work.value, copy.clock,
                  copy.work.basis},
                 node.copy->from_label,
                 node.copy->to_label + ", in " + report.path_of(node.parent));
    table.rows.back().source = brief_text(report.sources.of(id));
    table.rows.back().node = id;
  }
  return table;
}

}  // namespace kp
