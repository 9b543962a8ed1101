#include <cmath>
#include <map>

#include "figures/mpi_time.hpp"
#include "runtime/base/text.hpp"
#include "sections/json_parts.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

Table mpi_table(const ProgramReport& report) {
  Table table{"Top MPI calls",
              {{"time", Unit::time, true},
               {"share", Unit::share, true},
               {"waiting", Unit::time, true},
               {"calls", Unit::count, true},
               {"bytes", Unit::bytes, true}},
              "call"};
  for (const CallPlace& it : report.places_of_calls(report.mpi_calls)) {
    table.rows.push_back(
        {{it.time, report.share_of_run(it.time), it.mpi_wait, {it.calls}, it.bytes},
         report.name_with_caller(it.node),
         brief_text(it.sources),
         it.node});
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
  table.sort();
  return table;
}

}  // namespace

void show_mpi(Document& out, const Analysis& report) {
  out.add(mpi_table(report), report.share_in_mpi() >= 0.01 ? 3 : 0);
  out.add(mpi_size_table(report));
}

void write_call(JsonWriter& json, const ProgramReport& report, const CallPlace& call) {
  json.field("name", report.tree[call.node].name).field("path", report.path_of(call.node));
  json.field("node", call.node).field("calls", call.calls).field("time", call.time.value);
  write_amount(json, "bytes", call.bytes);
  write_sources(json, call.sources);
}

void write_mpi(JsonWriter& json, const Analysis& report) {
  json.key("mpi_calls").objects(report.places_of_calls(report.mpi_calls), [&](const CallPlace& it) {
    write_call(json, report, it);
    write_amount(json, "wait", it.mpi_wait);
  });
  write_amount(json, "certain_mpi_wait", report.certain_mpi_wait);
}

}  // namespace kp
