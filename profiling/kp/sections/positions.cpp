#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "sections/sections.hpp"
#include "studies/hang.hpp"

namespace kp {
namespace {

/// Only a rank that was stopped has left its stack.
HangAnalysis::Lines lines_of_ranks(const Program& program) {
  HangAnalysis::Lines lines;
  if (!program.profile || program.profile->ends.empty()) return lines;
  const ProgramReport report(program);
  for (const Ending& ending : endings_in(report)) {
    const SourceList& source =
        ending.source.empty() ? report.sources.of(ending.first->node) : ending.source;
    if (source.empty() || ending.first->cause == Cause::killed) continue;
    for (const int rank : ending.ranks) lines[rank] = brief_text(source);
  }
  return lines;
}

}  // namespace

void show_positions(Document& out, const Program& program) {
  const std::size_t rows = out.is_summary() ? 5 : out.rows;
  if (program.positions.empty()) return;
  const HangAnalysis hang(program, lines_of_ranks(program));
  const double age = std::max(seconds(now<std::chrono::system_clock>()) - hang.latest_word, 0.0);
  const auto is_stopped = [](const Position& it) { return it.signal != 0; };
  const auto stopped = std::find_if(program.positions.begin(), program.positions.end(), is_stopped);
  if (stopped != program.positions.end()) {
    out.add(Text::heading,
            formatted("Where the ranks were when {} came", signal_text(stopped->signal)));
  } else {
    out.add(Text::heading, formatted("Where the ranks were {} ago{}", time_text(age),
                                     age > 2 * hang.longest_interval + 1
                                         ? "; they have since been killed or frozen"
                                         : ""));
  }
  for (std::size_t i = 0; i < std::min(rows, hang.groups.size()); ++i)
    out.add(Text::paragraph, hang.groups[i], 2);
  if (hang.groups.size() > rows)
    out.add(Text::aside,
            formatted("and {}, none smaller", counted(hang.groups.size() - rows, "more group")), 2);
  if (!hang.pace.empty()) out.add(Text::paragraph, hang.pace);
  if (!hang.verdict.empty()) out.add(Text::alert, hang.verdict);
}

void write_positions(JsonWriter& json, const Analysis& report) {
  if (report.program.positions.empty()) return;
  const HangAnalysis hang(report.program, lines_of_ranks(report.program));
  json.key("positions").array(hang.groups).field("verdict", hang.verdict);
}

}  // namespace kp
