#include "sections/limits.hpp"

#include <algorithm>

#include "sections/report.hpp"

namespace kp {
namespace {

using Outcome = LimitCheck::Outcome;

std::string figure_text(const ProgramReport& report, const Quantity& it) {
  constexpr std::array<const char*, 3> kBoundWords{"", "at least ", "at most "};
  const std::string where = !it.where.empty() ? it.where : report.has_ranks() ? "per rank" : "";
  return formatted("{}{}{}{}", kBoundWords.at(static_cast<std::size_t>(it.bound)),
                   text_of(it.value, it.unit), where.empty() ? "" : " ", where);
}

std::string sentence_on(const ProgramReport& report, const LimitCheck& check) {
  const Quantity& it = check.quantity;
  const std::string name =
      check.limit.name + (check.limit.region.empty() ? "" : " in " + in_quotes(check.limit.region));
  if (!it.value.is_known()) return formatted("{} cannot be judged, since {}.", name, it.why);
  const std::string figure = figure_text(report, it);
  const std::string most = text_of({check.most}, it.unit);
  if (check.outcome == Outcome::held)
    return formatted("{}: {}, within the limit of {}.", name, figure, most);
  if (check.outcome == Outcome::unjudged)
    return formatted("{} cannot be held against {}: it is {}, since {}.", name, most, figure,
                     it.why);
  return formatted("{}: {}, which is {} over the limit of {}.", name, figure,
                   text_of({it.value.value - check.most}, it.unit), most);
}

void show_blame(Document& out, const ProgramReport& report, const Quantity& it) {
  Table table{"", {{it.key, it.unit}}, "where"};
  for (std::size_t i = 0; i < std::min(it.shares.size(), out.rows); ++i) {
    const auto& [place, value] = it.shares[i];
    table.rows.push_back({{{value, it.value.basis}},
                          place.text(report.tree),
                          brief_text(place.nearest_sources(report.sources, report.tree))});
  }
  out.add_whole(std::move(table));
  if (it.shares.size() > out.rows)
    out.add(Text::aside, formatted("and {} smaller; --top shows them", it.shares.size() - out.rows),
            2);
}

std::string verdict_of(const std::vector<LimitCheck>& checks) {
  const auto count = [&](Outcome outcome) {
    return static_cast<std::size_t>(std::count_if(
        checks.begin(), checks.end(), [&](const LimitCheck& it) { return it.outcome == outcome; }));
  };
  for (const auto& [outcome, words] :
       {std::pair(Outcome::exceeded, "Over the limit"), {Outcome::unjudged, "No verdict"}}) {
    if (count(outcome) > 0)
      return formatted("{}: {} of {}", words, count(outcome), counted(checks.size(), "figure"));
  }
  return checks.size() == 1 ? "Within the limit" : formatted("Within all {} limits", checks.size());
}

}  // namespace

void show_limits(Document& out, const ProgramReport& report,
                 const std::vector<LimitCheck>& checks) {
  out.add(Text::title, joined(report.program.command, " "));
  show_tags(out, report.profile.tags);
  for (const std::string& text : words_on(endings_in(report))) out.add(Text::alert, text);
  out.add(Text::heading, verdict_of(checks));
  bool has_long_time = false;
  for (const Outcome outcome : {Outcome::exceeded, Outcome::unjudged, Outcome::held}) {
    for (const LimitCheck& check : checks) {
      if (check.outcome != outcome) continue;
      out.add(outcome == Outcome::held ? Text::paragraph : Text::alert, sentence_on(report, check),
              2);
      if (outcome != Outcome::exceeded) continue;
      show_blame(out, report, check.quantity);
      has_long_time = has_long_time || check.quantity.unit == Unit::time;
    }
  }
  if (has_long_time && report.contention.matters()) {
    out.add(Text::alert, formatted("The run had no core for {}, which may explain a long time.",
                                   time_text(report.contention.seconds)));
  }
}

}  // namespace kp
