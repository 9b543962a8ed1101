#include <algorithm>

#include "model/names.hpp"
#include "runtime/base/text.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

using What = Change::What;

std::string growth_text(const Amount& before, const Amount& after) {
  const std::optional<double> growth = growth_of(before, after);
  return growth ? formatted("{:+.1f}%", 100 * *growth) : "-";
}

Grid::Row row_of(const Change& change, bool with_spread) {
  constexpr std::array<const char*, 7> kNames{"time",        "device time", "calls", "bytes copied",
                                              "peak memory", "new",         "gone"};
  const bool is_bytes = change.what == What::bytes_copied || change.what == What::peak_memory;
  const Unit unit = is_bytes ? Unit::bytes : change.what == What::calls ? Unit::count : Unit::time;
  const Amount::Basis basis =
      change.is_estimate ? Amount::Basis::estimated : Amount::Basis::measured;
  const Amount before{change.before, basis};
  const Amount after{change.after, basis};
  Grid::Row row{{kNames.at(static_cast<std::size_t>(change.what)),
                 change.what == What::added ? "-" : text_of(before, unit),
                 change.what == What::removed ? "-" : text_of(after, unit),
                 change.what == What::removed ? "-" : growth_text(before, after)},
                change.place};
  if (with_spread)
    row.cells.push_back(change.what <= What::device_time ? time_text(change.judgement.spread) : "");
  return row;
}

void show_totals(Terminal& terminal, const Comparison& comparison, bool with_spread) {
  Grid grid{{"before", "after", "change", "total"}};
  if (with_spread) grid.headings.insert(grid.headings.end() - 1, {"spread before", "after"});
  for (const Total& total : comparison.totals) {
    Grid::Row row{{text_of(total.before, Unit::time), text_of(total.after, Unit::time),
                   growth_text(total.before, total.after)},
                  total.name,
                  "",
                  grid.rows.empty() ? 0U : 2U};
    if (with_spread)
      row.cells.insert(row.cells.end(),
                       {time_text(total.before_range), time_text(total.after_range)});
    grid.rows.push_back(std::move(row));
  }
  terminal.heading("Totals");
  terminal.grid(std::move(grid));
}

}  // namespace

void show_comparison(Terminal& terminal, const Comparison& comparison, std::size_t rows) {
  const bool with_spread = comparison.runs_before + comparison.runs_after > 2;
  terminal.heading(shortened(comparison.program, terminal.width()));
  terminal.paragraph(formatted(
      "Runs compared: {} before, {} after. Figures are per rank{}.", comparison.runs_before,
      comparison.runs_after,
      with_spread ? ", and medians of a side's runs; a spread is from the least to the greatest"
                  : ""));
  for (const std::string& note : comparison.notes) terminal.paragraph(note, Terminal::Style::alert);
  show_totals(terminal, comparison, with_spread);

  const auto show = [&](Ruling verdict, const std::string& heading) {
    Grid grid{{"what", "before", "after", "change", "where"}};
    if (with_spread) grid.headings.insert(grid.headings.end() - 1, "spread");
    std::size_t count = 0;
    for (const Change& change : comparison.changes) {
      if (change.judgement.verdict == verdict && count++ < rows)
        grid.rows.push_back(row_of(change, with_spread));
    }
    if (count == 0) return;
    terminal.heading(heading);
    terminal.grid(std::move(grid));
    if (count > rows)
      terminal.paragraph(
          formatted("and {} more, smaller or of later kinds; --top shows them", count - rows),
          Terminal::Style::faint, 2);
  };
  const double percent = 100 * comparison.tolerance;
  if (comparison.verdict == Ruling::none)
    terminal.heading(formatted("No regression above {:g}%", percent));
  show(Ruling::regression, formatted("Regressions above {:g}%", percent));
  show(Ruling::too_noisy, formatted("Too noisy to judge: about {} on each side would do",
                                    counted(comparison.more_runs, "more run")));
  show(Ruling::none, "Other changes");
}

}  // namespace kp
