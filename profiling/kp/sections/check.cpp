#include "sections/check.hpp"

#include <algorithm>

#include "render/units.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

void show_faults(Document& out, const CheckSummary& summary) {
  constexpr std::size_t kMostFaults = 10;
  const std::size_t count = summary.faults.size();
  out.add(Text::heading, count == 0 ? "kp check found no fault."
                                    : formatted("kp check found {}{}", counted(count, "fault"),
                                                count > 1 ? ", earliest first:" : ":"));
  for (std::size_t index = 0; index < std::min(count, kMostFaults); ++index) {
    const CheckSummary::Group& group = summary.faults[index];
    std::vector<std::string> where;
    if (!group.program.empty()) where.push_back(group.program);
    if (group.rank >= 0) where.push_back(formatted("rank {}", group.rank));
    out.add(Text::alert,
            formatted("{}. {}{}", index + 1, where.empty() ? "" : '[' + joined(where, ", ") + "] ",
                      group.earliest.text),
            2);
    for (const std::string& detail : group.earliest.details) out.add(Text::paragraph, detail, 5);
    if (group.others.empty()) continue;
    out.add(Text::paragraph,
            "Later also on " + ranks_named({group.others.begin(), group.others.end()}), 5);
  }
  if (count > kMostFaults) {
    out.add(Text::aside, formatted("The .kp_check files have the other {}.", count - kMostFaults),
            2);
  }
}

}  // namespace

void show_verdict(Document& out, const CheckSummary& summary, bool has_failed) {
  if (!summary.faults.empty() || (!has_failed && summary.is_complete())) {
    show_faults(out, summary);
  } else if (!summary.why_nothing.empty()) {
    out.add(Text::heading, formatted("kp check has no verdict, since {}.", summary.why_nothing));
  } else {
    out.add(Text::heading, "kp check could not finish, and found no fault as far as it came.");
  }
  for (const std::string& gap : summary.gaps) out.add(Text::paragraph, gap);
  for (const std::string& remark : summary.remarks) out.add(Text::paragraph, "Remark: " + remark);
}

void show_coverage(Document& out, const CheckSummary& summary) {
  for (const std::string& line : summary.coverage) out.add(Text::aside, line);
  out.add(Text::aside, summary.scope);
}

}  // namespace kp
