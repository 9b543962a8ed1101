#include <algorithm>

#include "render/names.hpp"
#include "runtime/base/text.hpp"
#include "sections/views.hpp"

namespace kp {
namespace {

using What = Change::What;
using Text = Document::Type;

std::string growth_text(const Amount& before, const Amount& after) {
  const std::optional<double> growth = growth_of(before, after);
  return growth ? formatted("{:+.1f}%", 100 * *growth) : "-";
}

Grid::Row row_of(const Change& change, bool with_spread) {
  constexpr std::array kUnits{Unit::time,  Unit::time,  Unit::count, Unit::bytes, Unit::bytes,
                              Unit::count, Unit::bytes, Unit::share, Unit::time,  Unit::time};
  const Unit unit = kUnits.at(static_cast<std::size_t>(change.what));
  const Amount::Basis basis =
      change.is_estimate ? Amount::Basis::estimated : Amount::Basis::measured;
  const Amount before{change.before, basis};
  const Amount after{change.after, basis};
  Grid::Row row{
      {std::string(name_of(change.what)), change.what == What::added ? "-" : text_of(before, unit),
       change.what == What::removed ? "-" : text_of(after, unit),
       change.what == What::removed ? "-" : growth_text(before, after)},
      change.place};
  if (with_spread)
    row.cells.push_back(change.what <= What::device_time ? time_text(change.judgement.spread) : "");
  row.values = {static_cast<double>(change.what), change.before, change.after,
                growth_of(before, after).value_or(0), change.judgement.spread};
  row.node = change.node;
  return row;
}

void add_totals(Document& document, const Comparison& comparison, bool with_spread) {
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
    row.values = {total.before.value, total.after.value,
                  growth_of(total.before, total.after).value_or(0), total.before_range,
                  total.after_range};
    grid.rows.push_back(std::move(row));
  }
  document.add(Text::heading, "Totals");
  document.add(std::move(grid));
}

void add_times(Document& document, const Comparison& comparison, std::size_t rows) {
  const bool with_spread = comparison.runs_before + comparison.runs_after > 2;
  add_totals(document, comparison, with_spread);
  const auto add = [&](Ruling verdict, const std::string& heading) {
    Grid grid{{"what", "before", "after", "change", "where"}};
    if (with_spread) grid.headings.insert(grid.headings.end() - 1, "spread");
    for (const Change& change : comparison.changes) {
      if (change.judgement.verdict == verdict) grid.rows.push_back(row_of(change, with_spread));
    }
    if (grid.rows.empty()) return;
    document.add(Text::heading, heading);
    document.add(std::move(grid), rows, "smaller or of later kinds");
  };
  const double percent = 100 * comparison.tolerance;
  if (comparison.verdict == Ruling::none)
    document.add(Text::heading, formatted("No regression above {:g}%", percent));
  add(Ruling::regression, formatted("Regressions above {:g}%", percent));
  add(Ruling::too_noisy, formatted("Too noisy to judge: about {} on each side would do",
                                   counted(comparison.more_runs, "more run")));
  add(Ruling::none, "Other changes");
}

/// The counts before and after, their difference, and that of the bytes to the byte.
Grid::Row tally_row(const std::string& name, const Tally& before, const Tally& after,
                    bool has_bytes) {
  Grid::Row row{{}, name};
  const auto add_change = [&](std::uint64_t old, std::uint64_t now) {
    const auto size = static_cast<double>(std::max(old, now) - std::min(old, now));
    row.add((now == old ? "" : now > old ? "+" : "-") + count_text(size), now < old ? -size : size);
  };
  row.add({static_cast<double>(before.count)}, Unit::count);
  row.add({static_cast<double>(after.count)}, Unit::count);
  add_change(before.count, after.count);
  has_bytes ? add_change(before.bytes, after.bytes) : row.add("", 0);
  return row;
}

void add_counts(Document& document, const ProgramDiff& diff, std::size_t rows) {
  const std::vector<std::string> headings{"before", "after", "change", "in bytes",
                                          "summed over ranks"};
  Grid totals{headings};
  std::vector<std::string> grown;
  for (const CountCheck& check : diff.counts) {
    if (check.has_grown()) grown.emplace_back(name_of(check.what));
    if (check.why_unknown.empty())
      totals.rows.push_back(tally_row(std::string(name_of(check.what)), check.before, check.after,
                                      check.has_bytes()));
  }
  document.add(Text::heading, !grown.empty() ? "Exact counts that grew: " + joined(grown, ", ")
                              : diff.is_unchecked() ? "The exact counts cannot be judged"
                                                    : "No exact count grew");
  if (!totals.rows.empty()) document.add(std::move(totals));
  for (const CountCheck& check : diff.counts) {
    if (!check.why_unknown.empty())
      document.add(Text::alert, formatted("The {} were not checked: {}.", name_of(check.what),
                                          check.why_unknown));
    if (check.varies) {
      document.add(Text::alert,
                   formatted("The {} differ between the runs of a side, so the least after is "
                             "held against the most before.",
                             name_of(check.what)));
    }
  }
  for (const CountCheck& check : diff.counts) {
    if (check.places.empty()) continue;
    Grid places{headings};
    places.headings.back() = "where";
    for (const CountCheck::Place& it : check.places)
      places.rows.emplace_back(tally_row(it.path, it.before, it.after, check.has_bytes())).source =
          brief_text(it.sources);
    document.add(Text::heading, formatted("Where the {} grew", name_of(check.what)));
    document.add(std::move(places), rows);
  }
}

}  // namespace

Document document_of(const ProgramDiff& diff, const DiffRules& rules, std::size_t rows) {
  const Comparison& comparison = diff.comparison;
  Document document;
  document.add(Text::title, comparison.program);
  const bool with_spread = comparison.runs_before + comparison.runs_after > 2;
  document.add(Text::paragraph,
               formatted("Runs compared: {} before, {} after. {}", comparison.runs_before,
                         comparison.runs_after,
                         !rules.judges_times ? "Times are not judged; --fail-above adds that."
                         : with_spread ? "Figures are per rank, and medians of a side's runs; a "
                                         "spread is from the least to the greatest."
                                       : "Figures are per rank."));
  for (const std::string& note : comparison.notes) document.add(Text::alert, note);
  if (!diff.counts.empty()) add_counts(document, diff, rows);
  if (rules.judges_times) add_times(document, comparison, rows);
  return document;
}

Document overview_of(const Diff& diff) {
  Document document;
  for (const auto& [side, commands] :
       {std::pair{"after", &diff.only_after}, {"before", &diff.only_before}}) {
    for (const std::string& command : *commands)
      document.add(Text::heading, formatted("Only {}, so not compared: {}", side, command));
  }
  if (diff.programs.size() > 1 || !document.blocks.empty()) {
    const auto unchecked = static_cast<std::size_t>(std::count_if(
        diff.programs.begin(), diff.programs.end(),
        [](const auto& it) { return it.verdict == Ruling::none && it.is_unchecked(); }));
    document.add(
        Text::heading,
        formatted("Of {} compared, {} regressed, {} did not, and {} cannot be judged.",
                  counted(diff.programs.size(), "program"), diff.count(Ruling::regression),
                  diff.count(Ruling::none) - unchecked, diff.count(Ruling::too_noisy) + unchecked));
  }
  return document;
}

Document document_of(const Diff& diff, std::size_t rows) {
  Document whole;
  const auto add = [&](const Document& part) {
    whole.blocks.insert(whole.blocks.end(), part.blocks.begin(), part.blocks.end());
  };
  for (const ProgramDiff& program : diff.programs) add(document_of(program, diff.rules, rows));
  add(overview_of(diff));
  return whole;
}

}  // namespace kp
