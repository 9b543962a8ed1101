#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "sections/views.hpp"
#include "studies/hang.hpp"

namespace kp {

void show_positions(Terminal& terminal, const Program& program, std::size_t rows) {
  if (program.positions.empty()) return;
  const HangAnalysis hang(program);
  const double age = std::max(seconds(now<std::chrono::system_clock>()) - hang.latest_word, 0.0);
  const auto is_stopped = [](const Position& it) { return it.signal != 0; };
  const auto stopped = std::find_if(program.positions.begin(), program.positions.end(), is_stopped);
  if (stopped != program.positions.end()) {
    terminal.heading(formatted("Where the ranks were when {} came", signal_text(stopped->signal)));
  } else {
    terminal.heading(formatted(
        "Where the ranks were {} ago{}", time_text(age),
        age > 2 * hang.longest_interval + 1 ? "; they have since been killed or frozen" : ""));
  }
  for (std::size_t i = 0; i < std::min(rows, hang.groups.size()); ++i)
    terminal.paragraph(hang.groups[i], Terminal::Style::plain, 2);
  if (hang.groups.size() > rows)
    terminal.paragraph(
        formatted("and {}, none smaller", counted(hang.groups.size() - rows, "more group")),
        Terminal::Style::faint, 2);
  if (!hang.pace.empty()) terminal.paragraph(hang.pace);
  if (!hang.verdict.empty()) terminal.paragraph(hang.verdict, Terminal::Style::alert);
}

}  // namespace kp
