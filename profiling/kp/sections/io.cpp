// The program's own reads and writes, and those through MPI.
#include "sections/json_parts.hpp"
#include "sections/sections.hpp"

namespace kp {

void show_io(Document& out, const Analysis& report) {
  Table table{"Top I/O",
              {{"time", Unit::time, true},
               {"share", Unit::share, true},
               {"calls", Unit::count, true},
               {"bytes", Unit::bytes, true}},
              "call"};
  for (const CallPlace& it : report.places_of_calls(report.io_calls)) {
    table.rows.push_back({{it.time, report.share_of_run(it.time), {it.calls}, it.bytes},
                          report.name_with_caller(it.node),
                          brief_text(it.sources),
                          it.node});
  }
  out.add(std::move(table), report.account_shares[Part::io].value >= 0.02 ? 3 : 0);
}

void write_io(JsonWriter& json, const Analysis& report) {
  json.key("io_calls").objects(report.places_of_calls(report.io_calls), [&](const CallPlace& it) {
    write_call(json, report, it);
  });
}

}  // namespace kp
