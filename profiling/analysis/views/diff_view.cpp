#include "runtime/base/text.hpp"
#include "views/units.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

using What = Change::What;

Table::Row row_of(const Change& change) {
  constexpr std::array<const char*, 7> kNames{"time",        "device time", "calls", "bytes copied",
                                              "peak memory", "new",         "gone"};
  const bool is_bytes = change.what == What::bytes_copied || change.what == What::peak_memory;
  const auto text = is_bytes ? bytes_text : change.what == What::calls ? count_text : time_text;
  const bool has_both = change.before > 0 && change.what != What::removed;
  return {{kNames.at(static_cast<std::size_t>(change.what)),
           change.what == What::added ? "-" : text(change.before),
           change.what == What::removed ? "-" : text(change.after),
           has_both ? formatted("{:+.1f}%", 100 * (change.after / change.before - 1)) : "-"},
          change.place};
}

}  // namespace

void show_changes(Terminal& terminal, const std::vector<Change>& changes, double tolerance,
                  std::size_t rows) {
  Table regressions{{"what", "before", "after", "change", "where"}};
  Table others = regressions;
  for (const Change& change : changes)
    (change.is_regression ? regressions : others).rows.push_back(row_of(change));

  if (regressions.rows.empty()) {
    terminal.heading(formatted("No regression above {:g}%", 100 * tolerance));
  } else {
    terminal.heading(formatted("Regressions above {:g}%", 100 * tolerance));
    terminal.table(std::move(regressions), rows);
  }
  if (others.rows.empty()) return;
  terminal.heading("Other changes");
  terminal.table(std::move(others), rows);
}

}  // namespace kp
