#include <algorithm>
#include <functional>

#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"
#include "sections/tables.hpp"

namespace kp {
namespace {

/// Builds a table a column at a time, each from a function of the row's item.
template <class Item>
class Columns {
 public:
  template <class Figure>
  void add(Table::Column column, Figure figure) {
    columns_.push_back(std::move(column));
    figures_.emplace_back([figure](const Item& item) { return Amount{std::invoke(figure, item)}; });
  }
  const std::vector<Table::Column>& all() const { return columns_; }
  std::vector<Amount> of(const Item& item) const {
    std::vector<Amount> row;
    row.reserve(figures_.size());
    for (const auto& figure : figures_) row.push_back(figure(item));
    return row;
  }

 private:
  std::vector<Table::Column> columns_;
  std::vector<std::function<Amount(const Item&)>> figures_;
};

Table label_table(std::string_view what, const std::vector<Label>& labels,
                  const Columns<Label>& columns) {
  Table table{formatted("Top {}s", what), columns.all(), std::string(what), {}, true};
  for (const Label& label : labels) {
    const bool is_copying = label.is_part_of_copies && is_kernel(label.kind);
    table.rows.push_back({columns.of(label), label.shown_name,
                          is_copying ? " (part of copies)" : "", 0, label.weight,
                          brief_text(label.sources), label.node});
  }
  return table;
}

Columns<PathFigures> tree_columns(const ProgramReport& report) {
  Columns<PathFigures> columns;
  columns.add({report.has_device_times() ? "host" : "time", Unit::time, true}, &Figures::time);
  columns.add({"share", Unit::share, true}, &Figures::share);
  columns.add({"self", Unit::time}, &PathFigures::self);
  columns.add({"calls", Unit::count, true}, &Figures::calls);
  if (report.has_device_times()) columns.add({"device", Unit::time, true}, &Figures::on_device);
  if (report.has_device_times() && report.profile.has_device_idle)
    columns.add({"GPU idle", Unit::time, true}, [&](const PathFigures& it) {
      return Amount{it.device_idle, report.profile.gpu.has_gaps() ? Amount::Basis::estimated
                                                                  : Amount::Basis::measured};
    });
  if (report.has_ranks()) {
    columns.add({"min", Unit::time}, &PathFigures::least_on_a_rank);
    columns.add({"max", Unit::time}, &PathFigures::most_on_a_rank);
    columns.add({"on rank", Unit::rank}, &PathFigures::slowest_rank);
  }
  return columns;
}

/// A parent weighs no less than its children and comes first, so the chosen paths are a tree.
std::vector<bool> heaviest_paths(const ProgramReport& report, std::size_t most) {
  std::vector<NodeId> order;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    if (report.paths[id].weight >= report.whole_time / 1000 || !report.paths[id].time.is_known())
      order.push_back(id);
  }
  sort_largest_first(order, [&](NodeId id) { return report.paths[id].weight; });
  std::vector<bool> is_chosen(report.tree.size());
  for (std::size_t i = 0; i < std::min(most, order.size()); ++i) is_chosen[order[i]] = true;
  return is_chosen;
}

}  // namespace

Table kernel_table(const ProgramReport& report) {
  Columns<Label> columns;
  columns.add({"time", Unit::time, true}, &Figures::work);
  if (report.profile.sampled || report.paths[kRoot].on_device().is_estimate()) {
    columns.add({"+/-", Unit::time}, [](const Label& it) {
      return it.work.is_estimate() ? it.work_margin() : no_figure();
    });
  }
  columns.add({"share", Unit::share, true}, &Figures::work_share);
  columns.add({"calls", Unit::count, true}, &Figures::calls);
  columns.add({"each", Unit::time}, &Figures::each);
  if (report.has_device_times()) {
    columns.add({"clock", Unit::clock},
                [](const Label& it) { return static_cast<double>(it.clock); });
    columns.add({"host", Unit::time, true}, &Figures::time);
  }
  return label_table("kernel", report.kernels, columns);
}

Table region_table(const ProgramReport& report) {
  Columns<Label> columns;
  columns.add({report.has_device_times() ? "host" : "time", Unit::time}, &Figures::time);
  columns.add({"share", Unit::share}, &Figures::share);
  columns.add({"calls", Unit::count, true}, &Figures::calls);
  if (report.has_device_times()) columns.add({"device", Unit::time}, &Figures::on_device);
  for (const PartName& name : kParts) {
    if (!report.unmeasured[name.part].empty() ||
        (name.part == Part::device_wait && !report.is_on_device))
      continue;
    columns.add({name.heading, Unit::share}, [part = name.part](const Label& it) {
      return it.account[part].over(it.time.value);
    });
  }
  return label_table("region", report.regions, columns);
}

Table region_rank_table(const ProgramReport& report) {
  Table table{"Regions by rank",
              {{"greatest", Unit::time},
               {"on rank", Unit::rank},
               {"mean", Unit::time},
               {"least", Unit::time}},
              "path"};
  for (NodeId id = 1; report.has_ranks() && id < report.tree.size(); ++id) {
    if (report.tree[id].kind != Kind::region) continue;
    const PathFigures& it = report.paths[id];
    table.rows.push_back({{{it.most_on_a_rank}, {it.slowest_rank}, it.time, {it.least_on_a_rank}},
                          report.path_of(id)});
    table.rows.back().node = id;
  }
  sort_largest_first(table.rows, [](const auto& row) { return row.figures[0].value; });
  return table;
}

Table call_tree_table(const ProgramReport& report, std::size_t most) {
  const Columns<PathFigures> columns = tree_columns(report);
  Table table{"Call tree", columns.all(), "name"};
  if (report.tree.size() == 1) return table;
  const std::vector<bool> is_shown = heaviest_paths(report, most);
  const std::vector<std::vector<NodeId>> children = report.tree.children();
  std::size_t depth = 0;
  const auto add_rest = [&](NodeId parent) {
    std::vector<Table::Row> left_out;
    for (const NodeId id : children[parent]) {
      if (!is_shown[id]) left_out.push_back({columns.of(report.paths[id]), ""});
    }
    std::vector<const Table::Row*> rows;
    rows.reserve(left_out.size());
    for (const Table::Row& row : left_out) rows.push_back(&row);
    if (!rows.empty()) table.rows.emplace_back(table.rest_of(rows)).indent = 2 * depth;
  };
  const auto enter = [&](NodeId id) {
    if (is_shown[id]) {
      table.rows.push_back({columns.of(report.paths[id]), report.name_of(id),
                            formatted(" [{}]", name_of(report.tree[id].kind)), 2 * depth++, 0,
                            brief_text(report.sources.of(id))});
    }
    return is_shown[id];
  };
  CallTree::walk(children, enter, [&](NodeId id) {
    add_rest(id);
    --depth;
  });
  add_rest(kRoot);
  table.rows.push_back({columns.of(report.top_level), "(top level, in none of these)"});
  return table;
}

std::vector<Table> further_tables(const ProgramReport& report) {
  Table sections{"Sections", {{"time", Unit::time}, {"calls", Unit::count, true}}, "section"};
  for (const auto& [name, totals] : report.profile.sections)
    sections.rows.push_back(
        {{{report.per_rank(totals.time)}, {report.per_rank(totals.calls)}}, name});

  std::map<std::string, Table> metrics;
  const auto add = [&](const std::string& metric, const Amount& value, const std::string& name) {
    metrics.try_emplace(metric, Table{"Metric " + metric, {{"total", Unit::number}}, "name"})
        .first->second.rows.push_back({{value}, name});
  };
  for (const auto& [metric, value] : report.tree[kRoot].metrics)
    add(metric, {report.per_rank(value)}, "(whole run)");
  for (const std::vector<Label>* labels :
       {&report.regions, &report.kernels, &report.other_labels}) {
    for (const Label& label : *labels) {
      for (const auto& [metric, value] : label.metrics) add(metric, value, label.shown_name);
    }
  }
  std::vector<Table> tables{sections};
  for (auto& [metric, table] : metrics) tables.push_back(std::move(table));
  for (Table& table : tables) {
    sort_largest_first(table.rows, [](const auto& row) { return row.figures[0].value; });
  }
  return tables;
}

}  // namespace kp
