#include <algorithm>
#include <cmath>
#include <map>

#include "figures/mpi_time.hpp"
#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"
#include "sections/tables.hpp"

namespace kp {

Table mpi_table(const ProgramReport& report) {
  Table table{"Top MPI calls",
              {{"time", Unit::time, true},
               {"share", Unit::share, true},
               {"waiting", Unit::time, true},
               {"calls", Unit::count, true},
               {"bytes", Unit::bytes, true}},
              "call"};
  for (const NodeId id : report.mpi_calls) {
    const PathFigures& call = report.paths[id];
    const NodeId parent = report.tree[id].parent;
    table.rows.push_back(
        {{call.time,
          call.share,
          call.account[Part::mpi_wait],
          {call.calls},
          bytes_of(report.profile, id)},
         report.tree[id].name + (parent == kRoot ? "" : ", in " + report.path_of(parent))});
    table.rows.back().source = brief_text(report.sources.of(id));
    table.rows.back().node = id;
  }
  return table;
}

Table mpi_size_table(const ProgramReport& report) {
  std::map<std::string_view, Totals> by_name;
  for (const NodeId id : report.mpi_calls) by_name[report.tree[id].name].merge(report.tree[id]);
  Table table{"MPI calls by size",
              {{"time", Unit::time, true}, {"calls", Unit::count, true}, {"quickest", Unit::time}},
              "call and size"};
  for (const auto& [name, totals] : by_name) {
    const bool knows_bytes_of_all = totals.calls_of_unknown_size == 0;
    for (const SizeClass& size : totals.sizes) {
      if (size.bits == 0 && totals.sizes.size() == 1) continue;
      const double least = std::ldexp(1, size.bits - 1);
      table.rows.push_back(
          {{{report.per_rank(size.time)}, {report.per_rank(size.calls)}, {size.least}},
           size.bits == 0
               ? formatted("{}, {}", name,
                           knows_bytes_of_all ? "empty" : "empty or of unknown size")
               : formatted("{}, {} to under {}", name, bytes_text(least), bytes_text(2 * least))});
    }
  }
  sort_largest_first(table.rows, [](const auto& row) { return row.figures[0].value; });
  return table;
}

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
  if (constexpr Amount kUnknown{0, Amount::Basis::unknown}; !knows_all_sends(report.profile))
    table.rows.push_back({{kUnknown, kUnknown}, "(further messages, which could not be counted)"});
  return table;
}

}  // namespace kp
