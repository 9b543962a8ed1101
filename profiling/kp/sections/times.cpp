#include <algorithm>
#include <functional>
#include <set>

#include "figures/chains.hpp"
#include "figures/ranking.hpp"
#include "formats/profile/profile_json.hpp"
#include "runtime/base/text.hpp"
#include "sections/json_parts.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

/// Builds a table a column at a time, each from a function of the row's item.
template <class Item>
class Columns {
 public:
  template <class Figure>
  void add(Table::Column column, Figure figure) {
    columns_.push_back(std::move(column));
    figures_.emplace_back([figure](const Item& item) { return Cell(std::invoke(figure, item)); });
  }
  const std::vector<Table::Column>& all() const { return columns_; }
  std::vector<Cell> of(const Item& item) const {
    std::vector<Cell> row;
    row.reserve(figures_.size());
    for (const auto& figure : figures_) row.push_back(figure(item));
    return row;
  }

 private:
  std::vector<Table::Column> columns_;
  std::vector<std::function<Cell(const Item&)>> figures_;
};

Table label_table(std::string_view what, const std::vector<Label>& labels,
                  const Columns<Label>& columns) {
  Table table{formatted("Top {}s", what), columns.all(), std::string(what), {}, true};
  for (const Label& label : labels) {
    const bool is_copying = label.is_part_of_copies && is_kernel(label.kind);
    table.rows.push_back({columns.of(label), label.shown_name, brief_text(label.sources),
                          label.node, is_copying ? " (part of copies)" : ""});
  }
  return table;
}

Columns<PathFigures> tree_columns(const ProgramReport& report) {
  Columns<PathFigures> columns;
  columns.add({report.has_device_times() ? "host" : "time", Unit::time, true}, &Figures::time);
  columns.add({"share", Unit::share, true}, &Figures::share);
  columns.add({"self", Unit::time}, &PathFigures::self);
  columns.add({"calls", Unit::count, true}, &Figures::calls);
  if (report.has_device_times()) columns.add({"device", Unit::time, true}, &Figures::device_time);
  if (const auto idle = report.profile.measures.find(key::kDeviceIdle);
      idle != report.profile.measures.end()) {
    columns.add({idle->second.heading, idle->second.unit, true},
                [](const PathFigures& it) { return it.measured.of(key::kDeviceIdle); });
  }
  if (report.has_ranks()) {
    columns.add({"min", Unit::time}, &PathFigures::least_on_a_rank);
    columns.add({"max", Unit::time}, &PathFigures::most_on_a_rank);
    columns.add({"on rank"}, [](const PathFigures& it) { return Cell::index(it.slowest_rank); });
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

Table kernel_table(const ProgramReport& report) {
  Columns<Label> columns;
  columns.add({"time", Unit::time, true}, &Figures::work);
  if (report.has_sampled_times || report.is_device_estimate(report.paths[kRoot])) {
    columns.add({"+/-", Unit::time}, [](const Label& it) {
      return it.work.is_estimate() ? it.work_margin() : kNoFigure;
    });
  }
  columns.add({"share", Unit::share, true}, &Figures::work_share);
  columns.add({"calls", Unit::count, true}, &Figures::calls);
  columns.add({"each", Unit::time}, &Figures::each);
  if (report.has_device_times()) {
    columns.add({"clock"}, [](const Label& it) { return cell_of(it.clock); });
    columns.add({"host", Unit::time, true}, &Figures::time);
  }
  return label_table("kernel", report.kernel_places, columns);
}

/// The innermost region of a chain stands for all of it, under their names together.
std::vector<Label> without_chains(const ProgramReport& report) {
  std::map<std::string_view, const Label*> by_name;
  for (const Label& it : report.regions) by_name[it.name] = &it;
  // Its row has all its calls, so a region that lies in several keeps its own name.
  std::set<const Label*> in_several;
  for (const Node& node : report.tree.nodes()) {
    if (node.kind != Kind::region) continue;
    const Label* it = by_name.at(node.name);
    if (report.tree[node.parent].name != report.tree[report.tree[it->node].parent].name)
      in_several.insert(it);
  }
  std::map<const Label*, const Label*> outer_of;
  std::set<const Label*> outers;
  for (const Label& it : report.regions) {
    const Node& around = report.tree[report.tree[it.node].parent];
    const Label* outer = around.kind == Kind::region ? by_name.at(around.name) : nullptr;
    // Their longest paths go on in each other, so no chain comes round to itself.
    if (outer == nullptr || in_several.count(&it) != 0 ||
        outer->node != report.tree[it.node].parent ||
        !continues_chain(outer->kind, outer->time.value, it.kind, it.time.value) ||
        !continues_chain(it.kind, it.time.value, outer->kind, outer->time.value) ||
        !outers.insert(outer).second)
      continue;
    outer_of[&it] = outer;
  }
  std::vector<Label> rows;
  for (const Label& it : report.regions) {
    if (outers.count(&it) != 0) continue;
    Label& row = rows.emplace_back(it);
    for (auto link = outer_of.find(&it); link != outer_of.end(); link = outer_of.find(link->second))
      row.shown_name.insert(0, link->second->shown_name + " / ");
  }
  return rows;
}

Table region_table(const ProgramReport& report) {
  Columns<Label> columns;
  columns.add({report.has_device_times() ? "host" : "time", Unit::time}, &Figures::time);
  columns.add({"share", Unit::share}, &Figures::share);
  columns.add({"calls", Unit::count, true}, &Figures::calls);
  if (report.has_device_times()) columns.add({"device", Unit::time}, &Figures::device_time);
  for (const PartName& name : kParts) {
    if (!report.unmeasured[name.part].empty() ||
        (name.part == Part::io && report.account_shares[Part::io].value < 0.001) ||
        (name.part == Part::device_wait && !report.is_on_device))
      continue;
    columns.add({name.heading, Unit::share}, [part = name.part](const Label& it) {
      return it.account[part].over(it.time.value);
    });
  }
  return label_table("region", without_chains(report), columns);
}

Table region_rank_table(const ProgramReport& report) {
  Columns<PathFigures> columns;
  columns.add({"difference", Unit::time}, [](const PathFigures& it) {
    return Amount{it.most_on_a_rank.value - it.least_on_a_rank.value, it.most_on_a_rank.basis};
  });
  columns.add({"least", Unit::time}, &PathFigures::least_on_a_rank);
  columns.add({"mean", Unit::time}, &Figures::time);
  columns.add({"greatest", Unit::time}, &PathFigures::most_on_a_rank);
  columns.add({"on rank"}, [](const PathFigures& it) { return Cell::index(it.slowest_rank); });
  Table table{report.has_device_times() ? "Regions by rank, on the host" : "Regions by rank",
              columns.all(), "path"};
  for (NodeId id = 1; report.has_ranks() && id < report.tree.size(); ++id) {
    if (report.tree[id].kind == Kind::region)
      table.rows.push_back({columns.of(report.paths[id]), report.path_of(id), "", id});
  }
  table.sort();
  return table;
}

/// The largest `most` paths. Rows for what is left out, and for the top level's own time, make each
/// level add up.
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
    if (!left_out.empty()) table.rows.emplace_back(table.rest_of(left_out)).indent = 2 * depth;
  };
  const auto enter = [&](NodeId id) {
    if (is_shown[id]) {
      table.rows.push_back({columns.of(report.paths[id]), report.name_of(id),
                            brief_text(report.sources.of(id)), id,
                            formatted(" [{}]", name_of(report.tree[id].kind)), 2 * depth++});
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

void write_label(JsonWriter& json, const Label& it, const ProgramReport& report) {
  json.field("name", it.name).field("kind", name_of(it.kind)).field("calls", it.calls);
  json.field("shown_name", it.shown_name).field("clock", name_of(it.clock));
  for (const auto& [key, figure] : {std::pair("time", it.time),
                                    {"share", it.share},
                                    {"device_time", it.device_time},
                                    {"work_time", it.work},
                                    {"work_share", it.work_share},
                                    {"each", it.each},
                                    {"margin", it.margin},
                                    {"device_margin", it.device_margin}})
    write_amount(json, key, figure);
  json.field("estimated", it.time.is_estimate())
      .field("device_estimated", report.is_device_estimate(it));
  if (it.kind == Kind::region) write_account(json, "account", it.account);
  write_sources(json, it.sources);
  write_values(json, it.measured.all());
}

}  // namespace

void show_kernels(Document& out, const Analysis& report) {
  out.add(kernel_table(report), 5);
  if (!report.sources.advice().empty()) out.add(Text::aside, report.sources.advice(), 2);
}

void show_regions(Document& out, const Analysis& report) {
  out.add(region_table(report), 3);
  if (out.is_page()) out.add(region_rank_table(report));  // The text has these in its call tree.
}

void write_labels(JsonWriter& json, const Analysis& report) {
  const auto write = [&](const Label& it) { write_label(json, it, report); };
  json.key("kernels")
      .objects(report.kernel_places, write)
      .key("regions")
      .objects(report.regions, write);
}

void show_call_tree(Document& out, const Analysis& report) {
  if (out.medium == Document::Medium::text && report.grouping == Grouping::by_region)
    out.add_whole(call_tree_table(report, 3 * out.rows));
}

void write_call_tree(JsonWriter& json, const Analysis& report) {
  std::vector<NodeId> nodes;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    if (!report.sources.of(id).empty()) nodes.push_back(id);
  }
  json.key("node_sources").objects(nodes, [&](NodeId id) {
    write_sources(json.field("node", id), report.sources.of(id));
  });
  json.field("source_advice", report.sources.advice());
  json.key("profile").document(to_json(report.profile));
}

}  // namespace kp
