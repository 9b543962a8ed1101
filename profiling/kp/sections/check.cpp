#include "sections/check.hpp"

#include <algorithm>

#include "render/units.hpp"
#include "runtime/base/text.hpp"

namespace kp {

void show_faults(Terminal& terminal, const CheckSummary& summary) {
  constexpr std::size_t kMostFaults = 10;
  const std::size_t count = summary.faults.size();
  terminal.heading(count == 0 ? "kp check found no fault."
                              : formatted("kp check found {}{}", counted(count, "fault"),
                                          count > 1 ? ", earliest first:" : ":"));
  for (std::size_t index = 0; index < std::min(count, kMostFaults); ++index) {
    const CheckSummary::Group& group = summary.faults[index];
    std::vector<std::string> where;
    if (!group.program.empty()) where.push_back(group.program);
    if (group.rank >= 0) where.push_back(formatted("rank {}", group.rank));
    terminal.paragraph(
        formatted("{}. {}{}", index + 1, where.empty() ? "" : '[' + joined(where, ", ") + "] ",
                  group.earliest.text),
        Terminal::Style::alert, 2);
    for (const std::string& detail : group.earliest.details)
      terminal.paragraph(detail, Terminal::Style::plain, 5);
    if (group.others.empty()) continue;
    terminal.paragraph(formatted("Later also on rank{} {}", group.others.size() > 1 ? "s" : "",
                                 ranks_text(group.others)),
                       Terminal::Style::plain, 5);
  }
  if (count > kMostFaults) {
    terminal.paragraph(formatted("The .kp_check files have the other {}.", count - kMostFaults),
                       Terminal::Style::faint, 2);
  }
}

void show_coverage(Terminal& terminal, const CheckSummary& summary) {
  for (const std::string& line : summary.coverage) terminal.paragraph(line, Terminal::Style::faint);
}

}  // namespace kp
