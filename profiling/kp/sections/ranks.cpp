#include <algorithm>

#include "figures/rank_maps.hpp"
#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

struct RankFigure {
  const char* name;
  Unit unit;
  double (*of)(const RankProfile&);
  bool is_estimate = false;
};

std::vector<RankFigure> rank_figures(const ProgramReport& report) {
  std::vector<RankFigure> figures{
      {"run time", Unit::time, [](const RankProfile& it) { return it.time; }},
      {"host time in kernels", Unit::time, [](const RankProfile& it) { return it.kernel_time; },
       report.has_sampled_times}};
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  if (std::any_of(ranks.begin(), ranks.end(), [](const auto& it) { return it.device_time > 0; }))
    figures.push_back({"GPU busy", Unit::time, [](const RankProfile& it) { return it.device_time; },
                       report.is_device_estimate(report.paths[kRoot])});
  if (report.profile.knows(key::kMpiCalls))
    figures.push_back({"time in MPI", Unit::time, [](const RankProfile& it) { return it.mpi_time; },
                       report.has_sampled_times && !report.profile.sampled});
  figures.push_back({"process memory", Unit::bytes, [](const RankProfile& it) {
                       return static_cast<double>(it.process_peak_bytes);
                     }});
  return figures;
}

Amount amount_of(double value, const RankFigure& figure) {
  return {value, figure.is_estimate ? Basis::estimated : Basis::measured};
}

/// The least, mean and greatest over the ranks, with a table for each unit.
std::vector<Table> rank_spread_tables(const ProgramReport& report) {
  std::vector<Table> tables;
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  for (const RankFigure& figure : rank_figures(report)) {
    if (tables.empty() || tables.back().columns[0].unit != figure.unit) {
      tables.push_back(
          {figure.unit == Unit::time ? "Time by rank" : "Memory by rank",
           {{"min", figure.unit}, {"mean", figure.unit}, {"max", figure.unit}, {"on rank"}},
           "figure"});
    }
    Spread spread;
    std::string host;
    for (const RankProfile& rank : ranks) {
      if (spread.merge(Spread::of(figure.of(rank), rank.rank))) host = rank.host;
    }
    tables.back().rows.push_back(
        {{amount_of(spread.min, figure), amount_of(report.per_rank(spread.sum), figure),
          amount_of(spread.max, figure), Cell::index({static_cast<double>(spread.max_rank)})},
         formatted("{} (on {})", figure.name, host)});
  }
  return tables;
}

Table rank_table(const ProgramReport& report) {
  Table table{"Ranks", {{"rank"}}, "host"};
  const std::vector<RankFigure> figures = rank_figures(report);
  for (const RankFigure& figure : figures) table.columns.push_back({figure.name, figure.unit});
  for (const RankProfile& rank : report.profile.ranks) {
    Table::Row row{{Cell::index({static_cast<double>(rank.rank)})}, rank.host};
    if (!rank.devices.empty()) row.suffix = formatted(" ({})", joined(rank.devices, ", "));
    for (const RankFigure& figure : figures)
      row.figures.emplace_back(amount_of(figure.of(rank), figure));
    table.rows.push_back(std::move(row));
  }
  return table;
}

/// There may be millions of pairs, so it comes cut, with a row for the rest.
Table peer_table(const ProgramReport& report, std::size_t most_pairs) {
  struct Pair {
    int from;
    const Messages* messages;
  };
  std::vector<Pair> pairs;
  for (const RankProfile& rank : report.profile.ranks) {
    for (const Messages& messages : rank.sent) pairs.push_back({rank.rank, &messages});
  }
  sort_largest_first(pairs, [](const Pair& it) { return it.messages->bytes; });
  Table table{"Who sends to whom",
              {{"bytes", Unit::bytes, true}, {"messages", Unit::count, true}},
              "ranks"};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto& [from, messages] = pairs[i];
    if (i < most_pairs)
      table.rows.push_back({{{}, {}},
                            formatted("{} -> {}", from,
                                      messages->to < 0 ? "others" : std::to_string(messages->to))});
    if (i == most_pairs)
      table.rows.push_back(
          {{{}, {}}, formatted("({} more)", count_text(static_cast<double>(pairs.size() - i)))});
    table.rows.back().figures[0].value += static_cast<double>(messages->bytes);
    table.rows.back().figures[1].value += static_cast<double>(messages->count);
  }
  if (report.profile.coverage_of(key::kPeers).basis == Basis::estimated)
    table.rows.push_back({{kUnknown, kUnknown}, "(further messages, which could not be counted)"});
  return table;
}

void write_bars(JsonWriter& json, const ProgramReport& report, const RankMaps& maps) {
  double longest = 0;
  for (const RankGroup& group : maps.groups) longest = std::max(longest, group.time);
  json.key("bars").objects(maps.groups, [&](const RankGroup& group) {
    json.field("name", group.name).field("width", Amount{group.time}.over(longest).value);
    write_parts(json, report, "parts", group.account, group.time);
  });
}

void write_exchanges(JsonWriter& json, const RankMaps& maps) {
  double most_bytes = 0;
  for (const Exchange& it : maps.exchanges) most_bytes = std::max(most_bytes, it.bytes);
  std::string scale =
      formatted("Rows send to columns. The strongest colour is {}.", bytes_text(most_bytes));
  if (maps.bytes_to_others > 0)
    append(scale, " A further {} went to peers that are not named.",
           bytes_text(maps.bytes_to_others));
  json.key("exchanges").object([&] {
    json.field("scale", scale);
    json.key("names").array(maps.groups, [&](const RankGroup& it) { json.value(it.name); });
    json.key("cells").objects(maps.exchanges, [&](const Exchange& it) {
      json.field("from", it.from).field("to", it.to);
      json.field("strength", Amount{it.bytes}.over(most_bytes).value);
      json.field("text",
                 formatted("{} to {}: {} in {} messages", maps.groups[it.from].name,
                           maps.groups[it.to].name, bytes_text(it.bytes), count_text(it.messages)));
    });
  });
}

}  // namespace

void show_ranks(Document& out, const Analysis& report) {
  if (out.is_summary()) return;
  if (!out.is_page() || !report.has_ranks()) {
    out.add_whole(peer_table(report, out.rows));
    if (!report.has_ranks()) return;
    for (Table& table : rank_spread_tables(report)) out.add_whole(std::move(table));
    return;
  }
  const RankMaps maps(report);
  out.add(Text::aside,
          report.profile.knows(key::kMpiCalls)
              ? "Each bar is in kernels, waiting in MPI, in MPI's transfers, in MPI's I/O, and "
                "elsewhere, "
                "which here includes copies and other I/O."
              : "Each bar is in kernels and elsewhere, which here includes copies, I/O and MPI.");
  out.figure([&](JsonWriter& json) { write_bars(json, report, maps); });
  out.add(peer_table(report, 1000), 0, [&](JsonWriter& json) { write_exchanges(json, maps); });
  out.add(rank_table(report));
}

}  // namespace kp
