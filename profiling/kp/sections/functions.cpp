// Where the time is by the user's functions, for programs whose regions do not tell.
#include "figures/functions.hpp"
#include "figures/chains.hpp"
#include "figures/ranking.hpp"
#include "sections/json_parts.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

double weight_of(const Node& it) { return std::max(it.time, it.device.time); }

/// Whether it is all of its caller, whose row it then shares.
bool is_all_of_caller(const CallTree& tree, NodeId id) {
  const Node& caller = tree[tree[id].parent];
  return continues_chain(caller.kind, weight_of(caller), tree[id].kind, weight_of(tree[id]));
}

Table blank_table(const ProgramReport& report, std::string title, std::string name_heading) {
  Table table{std::move(title),
              {{report.has_device_times() ? "host" : "time", Unit::time, true},
               {"share", Unit::share, true}},
              std::move(name_heading)};
  if (report.has_device_times()) table.columns.push_back({"device", Unit::time, true});
  return table;
}

std::vector<Cell> cells_of(const ProgramReport& report, const Figures& it) {
  std::vector<Cell> cells{it.time, it.share};
  if (report.has_device_times()) cells.emplace_back(it.device_time);
  return cells;
}

/// Functions that do not lie in each other: one with most of the time gives way to those it calls.
Table top_functions(const ProgramReport& report, const FunctionTree& functions) {
  const CallTree& tree = functions.tree;
  std::vector<double> in_callees(tree.size());
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (tree[id].kind == Kind::region) in_callees[tree[id].parent] += weight_of(tree[id]);
  }
  const auto gives_way = [&](NodeId id) { return 2 * in_callees[id] > in_callees[kRoot]; };
  std::vector<NodeId> chosen;
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (tree[id].kind == Kind::region && gives_way(tree[id].parent) && !gives_way(id))
      chosen.push_back(id);
  }
  sort_largest_first(chosen, [&](NodeId id) { return weight_of(tree[id]); });
  Table table = blank_table(report, "Top functions, by their kernels, copies and MPI calls",
                            "function <- caller");
  if (chosen.size() < 2) return table;
  for (const NodeId id : chosen) {
    const NodeId caller = tree[id].parent;
    table.rows.push_back({cells_of(report, functions.figures_of(tree[id])),
                          tree[id].name + (caller == kRoot ? "" : " <- " + tree[caller].name)});
  }
  return table;
}

Table function_tree_table(const ProgramReport& report, const FunctionTree& functions,
                          std::size_t most) {
  const CallTree& tree = functions.tree;
  std::vector<NodeId> order;
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (!is_all_of_caller(tree, id)) order.push_back(id);
  }
  sort_largest_first(order, [&](NodeId id) { return weight_of(tree[id]); });
  std::vector<bool> is_shown(tree.size(), true);
  for (std::size_t i = most; i < order.size(); ++i) is_shown[order[i]] = false;

  Table table = blank_table(report, "Kernels, copies and MPI calls by function", "name");
  table.columns.push_back({"calls", Unit::count, true});
  const auto row_of = [&](NodeId id) {
    const Figures figures = functions.figures_of(tree[id]);
    Table::Row row{cells_of(report, figures), tree[id].name};
    const bool is_function = tree[id].kind == Kind::region;
    row.figures.emplace_back(is_function ? kNoFigure : Amount{figures.calls});
    if (is_function) return row;
    row.source = brief_text(functions.sources[id]);
    row.node = functions.origins[id];
    row.suffix = formatted(" [{}]", name_of(tree[id].kind));
    return row;
  };
  const std::vector<std::vector<NodeId>> children = tree.children();
  std::vector<std::size_t> indents(tree.size());  // Of each node's children.
  const auto add_rest = [&](NodeId parent) {
    std::vector<Table::Row> left_out;
    for (const NodeId id : children[parent]) {
      if (!is_shown[id]) left_out.push_back(row_of(id));
    }
    if (!left_out.empty())
      table.rows.emplace_back(table.rest_of(left_out)).indent = indents[parent];
  };
  const auto enter = [&](NodeId id) -> bool {
    const NodeId caller = tree[id].parent;
    indents[id] = indents[caller];
    if (is_all_of_caller(tree, id) && id == children[caller][0]) {
      table.rows.back().name += " > " + tree[id].name;
    } else if (is_shown[id]) {
      table.rows.emplace_back(row_of(id)).indent = std::exchange(indents[id], indents[id] + 2);
    }
    return is_shown[id];
  };
  CallTree::walk(children, enter, add_rest);
  add_rest(kRoot);
  return table;
}

}  // namespace

void show_functions(Document& out, const Analysis& report) {
  if (report.grouping == Grouping::by_function) {
    if (report.profile.code.sites.empty())
      out.add(Text::alert,
              "The run recorded no stacks, as with --no-lines, so no function is known.");
    out.add_whole(function_tree_table(report, FunctionTree(report), 3 * out.rows));
  } else if (report.regions.empty() && !report.profile.code.sites.empty()) {
    out.add(top_functions(report, FunctionTree(report)), 4);
  }
}

void write_functions(JsonWriter& json, const Analysis& report) {
  if (report.grouping != Grouping::by_function) return;
  const FunctionTree functions(report);
  std::vector<NodeId> order;
  const auto enter = [&](NodeId id) { return order.emplace_back(id) != kRoot; };
  functions.tree.walk(enter, [](NodeId) {});
  json.key("functions").objects(order, [&](NodeId id) {
    const Node& node = functions.tree[id];
    const Figures figures = functions.figures_of(node);
    json.field("name", node.name).key("callers").array(functions.tree.path_to(node.parent));
    json.field("kind", kind_in_function_tree(node)).field("estimated", node.estimated);
    write_amount(json, "calls", known_if(node.kind != Kind::region, figures.calls));
    write_amount(json, "time", figures.time);
    write_amount(json, "device_time", figures.device_time);
    write_sources(json, functions.sources[id]);
  });
}

}  // namespace kp
