#include <algorithm>

#include "runtime/base/text.hpp"
#include "sections/tables.hpp"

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
       report.profile.sampled}};
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  if (std::any_of(ranks.begin(), ranks.end(), [](const auto& it) { return it.device_time > 0; }))
    figures.push_back({"GPU busy", Unit::time, [](const RankProfile& it) { return it.device_time; },
                       report.paths[kRoot].on_device().is_estimate()});
  if (report.profile.has_mpi)
    figures.push_back(
        {"time in MPI", Unit::time, [](const RankProfile& it) { return it.mpi_time; }});
  figures.push_back({"process memory", Unit::bytes, [](const RankProfile& it) {
                       return static_cast<double>(it.process_peak_bytes);
                     }});
  return figures;
}

Amount amount_of(double value, const RankFigure& figure) {
  return {value, figure.is_estimate ? Amount::Basis::estimated : Amount::Basis::measured};
}

}  // namespace

std::vector<Table> rank_spread_tables(const ProgramReport& report) {
  std::vector<Table> tables;
  if (!report.has_ranks()) return tables;
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  for (const RankFigure& figure : rank_figures(report)) {
    if (tables.empty() || tables.back().columns[0].unit != figure.unit) {
      tables.push_back({figure.unit == Unit::time ? "Time by rank" : "Memory by rank",
                        {{"min", figure.unit},
                         {"mean", figure.unit},
                         {"max", figure.unit},
                         {"on rank", Unit::rank}},
                        "figure"});
    }
    Spread spread;
    std::string host;
    for (const RankProfile& rank : ranks) {
      if (spread.merge(Spread::of(figure.of(rank), rank.rank))) host = rank.host;
    }
    tables.back().rows.push_back({{amount_of(spread.min, figure),
                                   amount_of(report.per_rank(spread.sum), figure),
                                   amount_of(spread.max, figure),
                                   {static_cast<double>(spread.max_rank)}},
                                  formatted("{} (on {})", figure.name, host)});
  }
  return tables;
}

Table rank_table(const ProgramReport& report) {
  Table table{"Ranks", {{"rank", Unit::rank}}, "host"};
  if (!report.has_ranks()) return table;
  const std::vector<RankFigure> figures = rank_figures(report);
  for (const RankFigure& figure : figures) table.columns.push_back({figure.name, figure.unit});
  for (const RankProfile& rank : report.profile.ranks) {
    Table::Row row{{{static_cast<double>(rank.rank)}}, rank.host};
    if (!rank.devices.empty()) row.suffix = formatted(" ({})", joined(rank.devices, ", "));
    for (const RankFigure& figure : figures)
      row.figures.push_back(amount_of(figure.of(rank), figure));
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace kp
