#include <algorithm>

#include "runtime/base/text.hpp"
#include "sections/endings.hpp"
#include "sections/studies.hpp"

namespace kp {
namespace {

using What = Change::What;

Cell growth_cell(const Amount& before, const Amount& after) {
  const std::optional<double> growth = growth_of(before, after);
  return {growth ? formatted("{:+.1f}%", 100 * *growth) : "-", growth.value_or(0)};
}

Table::Row row_of(const Change& it) {
  const Cell nothing("-", 0);
  const bool is_gone = it.what == What::removed;
  const bool has_spread = it.is_of_a_time() || it.judgement.spread > 0;
  return {{{printable(it.name), static_cast<double>(it.what)},
           it.what == What::added ? nothing : Cell(it.before, it.unit),
           is_gone ? nothing : Cell(it.after, it.unit),
           is_gone ? nothing : growth_cell(it.before, it.after),
           has_spread ? Cell({it.judgement.spread}, it.unit) : Cell(kNoFigure)},
          it.place,
          "",
          it.node};
}

void add_totals(Document& document, const Comparison& comparison, bool with_spread) {
  Table table{"", {{"before", Unit::time}, {"after", Unit::time}, {"change"}}, "total"};
  if (with_spread)
    table.columns.insert(table.columns.end(),
                         {{"spread before", Unit::time}, {"after", Unit::time}});
  for (const Total& it : comparison.totals) {
    table.rows.push_back(
        {{it.before, it.after, growth_cell(it.before, it.after), it.before_range, it.after_range},
         it.name});
    table.rows.back().indent = table.rows.size() > 1 ? 2 : 0;
  }
  document.add(Text::heading, "Totals");
  document.add_whole(std::move(table));
}

std::string remedy_text(const Comparison& comparison) {
  const std::string runs = counted(comparison.more_runs, "more run");
  switch (comparison.remedy) {
    case Remedy::quiet_machine:
      return "the machine's load could explain it, so run both sides again on a quiet one";
    case Remedy::repeats:
      return formatted("{} on each side would show how large the noise is", runs);
    case Remedy::more_runs:
      break;
  }
  return formatted("about {} on each side would do", runs);
}

/// The verdict is the first heading after the totals, and no other heading reads like one.
void add_times(Document& document, const Comparison& comparison, bool is_incomplete) {
  const bool with_spread = comparison.runs_before + comparison.runs_after > 2;
  add_totals(document, comparison, with_spread);
  const auto add = [&](Ruling verdict, const std::string& heading) {
    Table table{"", {{"what"}, {"before"}, {"after"}, {"change"}}, "where"};
    if (with_spread) table.columns.push_back({"spread"});
    for (const Change& change : comparison.changes) {
      if (change.judgement.verdict == verdict && !change.is_folded)
        table.rows.push_back(row_of(change));
    }
    if (table.rows.empty()) return;
    document.add(Text::heading, heading);
    document.add_first(std::move(table), "smaller or of later kinds");
  };
  const std::string limit = formatted("{:g}%", 100 * comparison.tolerance);
  const auto is_verdict = [&](Ruling it) { return comparison.verdict == it && !is_incomplete; };
  if (is_verdict(Ruling::none)) document.add(Text::heading, "No regression above " + limit);
  add(Ruling::regression, "Regressions above " + limit);
  if (is_verdict(Ruling::too_noisy))
    add(Ruling::too_noisy, "Too noisy to judge: " + remedy_text(comparison));
  add(Ruling::improvement,
      (is_verdict(Ruling::improvement) ? "Improvements above " : "What fell by more than ") +
          limit);
  if (!is_verdict(Ruling::too_noisy)) add(Ruling::too_noisy, "What noise leaves uncertain");
  add(Ruling::none, "Other changes");
}

/// The counts before and after, their difference, and that of the bytes to the byte.
Table::Row tally_row(const std::string& name, const Tally& before, const Tally& after,
                     bool has_bytes) {
  const auto change = [](std::uint64_t old, std::uint64_t now) {
    const auto size = static_cast<double>(std::max(old, now) - std::min(old, now));
    return Cell((now == old  ? ""
                 : now > old ? "+"
                             : "-") +
                    count_text(size),
                now < old ? -size : size);
  };
  return {{static_cast<double>(before.count), static_cast<double>(after.count),
           change(before.count, after.count),
           has_bytes ? change(before.bytes, after.bytes) : Cell(kNoFigure)},
          name};
}

void add_counts(Document& document, const ProgramDiff& diff, bool is_incomplete) {
  const std::vector<Table::Column> columns{
      {"before", Unit::count}, {"after", Unit::count}, {"change"}, {"in bytes"}};
  Table totals{"", columns, "summed over ranks"};
  std::vector<std::string> grown;
  for (const CountCheck& check : diff.counts) {
    if (check.has_grown()) grown.emplace_back(name_of(check.what));
    if (check.why_unknown.empty())
      totals.rows.push_back(tally_row(std::string(name_of(check.what)), check.before, check.after,
                                      check.has_bytes()));
  }
  document.add(Text::heading, !grown.empty() ? "Exact counts that grew: " + joined(grown, ", ")
                              : diff.is_unchecked() || is_incomplete
                                  ? "The exact counts cannot be judged"
                                  : "No exact count grew");
  document.add_whole(std::move(totals));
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
    Table places{"", columns, "where"};
    for (const CountCheck::Place& it : check.places)
      places.rows.emplace_back(tally_row(it.path, it.before, it.after, check.has_bytes())).source =
          brief_text(it.sources);
    document.add(Text::heading, formatted("Where the {} grew", name_of(check.what)));
    document.add_first(std::move(places));
  }
}

std::string sentence_on_run(const Unfinished& run) {
  return formatted("{} did not finish on the side {}, in {}. {}",
                   in_quotes(joined(run.program.command, " ")), run.is_after ? "after" : "before",
                   in_quotes(run.program.folder), cause_of(run));
}

void add_gaps(Document& document, const Diff& diff) {
  const std::vector<Unfinished>& runs = diff.unfinished;
  document.add(document.is_page() ? Text::alert : Text::heading,
               runs.empty()
                   ? "No verdict, since some files could not be read"
                   : formatted("No verdict, since {} did not finish", counted(runs.size(), "run")));
  for (std::size_t i = 0; i < std::min(runs.size(), document.rows); ++i)
    document.add(Text::alert, sentence_on_run(runs[i]));
  if (runs.size() > document.rows)
    document.add(Text::aside,
                 formatted("and {}", counted(runs.size() - document.rows, "more run")));
}

void add_overview(Document& document, const Diff& diff) {
  const Text type = document.is_page() ? Text::paragraph : Text::heading;
  for (const auto& [side, commands] :
       {std::pair{"after", &diff.only_after}, {"before", &diff.only_before}}) {
    for (const std::string& command : *commands)
      document.add(type, formatted("Only {}, so not compared: {}", side, command));
  }
  if (diff.is_incomplete()) return add_gaps(document, diff);
  if (diff.programs.size() <= 1 && diff.only_after.empty() && diff.only_before.empty()) return;
  std::size_t held = 0;
  std::size_t improved = 0;
  for (const ProgramDiff& it : diff.programs) {
    if (it.verdict >= Ruling::too_noisy || it.is_unchecked()) continue;
    ++held;
    if (it.verdict == Ruling::improvement) ++improved;
  }
  const std::size_t regressed = diff.count(Ruling::regression);
  document.add(type,
               formatted("Of {} compared, {} regressed, {} did not{}, and {} cannot be judged.",
                         counted(diff.programs.size(), "program"), regressed, held,
                         improved > 0 ? formatted(" ({} improved)", improved) : "",
                         diff.programs.size() - regressed - held));
}

void add_verdict_of_page(Document& page, const ProgramDiff& program, bool is_incomplete) {
  if (program.verdict == Ruling::regression) return page.add(Text::alert, "It regressed.");
  if (is_incomplete) return;
  if (program.is_unchecked()) return page.add(Text::alert, "Its counts cannot be judged.");
  if (program.verdict == Ruling::too_noisy)
    return page.add(Text::alert, "It is too noisy to judge.");
  page.add(Text::paragraph,
           program.verdict == Ruling::improvement ? "It improved." : "It did not regress.");
}

void add_program(Document& document, const ProgramDiff& program, const Diff& diff) {
  const Comparison& comparison = program.comparison;
  const DiffRules& rules = diff.rules;
  document.add(Text::title, comparison.program);
  if (document.is_page()) {
    add_verdict_of_page(document, program, diff.is_incomplete());
    add_overview(document, diff);
  }
  const bool with_spread = comparison.runs_before + comparison.runs_after > 2;
  document.add(Text::paragraph,
               formatted("Runs compared: {} before, {} after. {}", comparison.runs_before,
                         comparison.runs_after,
                         !rules.judges_times ? "Times are not judged; --fail-above adds that."
                         : with_spread ? "Figures are per rank, and medians of a side's runs; a "
                                         "spread is from the least to the greatest."
                                       : "Figures are per rank."));
  for (const std::string& note : comparison.notes) document.add(Text::alert, note);
  document.section("study", "");
  document.figure([&](JsonWriter& json) {
    json.key("graph").object(
        [&] { write_differential_graph(json, comparison, rules.judges_times); });
  });
  if (!program.counts.empty()) add_counts(document, program, diff.is_incomplete());
  if (rules.judges_times) add_times(document, comparison, diff.is_incomplete());
}

}  // namespace

std::string cause_of(const Unfinished& run) {
  const ProgramReport report(run.program);
  const std::vector<Ending> endings = endings_in(report, true);
  if (!endings.empty()) return endings.front().sentence;
  if (report.profile.ending == Occasion::exit) return "It left without Kokkos::finalize.";
  if (report.profile.ending != Occasion::checkpoint) return "It was stopped by a signal.";
  return "It left only a checkpoint, so it is still running or has been killed.";
}

std::vector<Document> documents_of(const Diff& diff, const Document& blank) {
  const bool has_pages = blank.is_page() && !diff.programs.empty();
  std::vector<Document> documents(has_pages ? diff.programs.size() : 1, blank);
  for (std::size_t i = 0; i < diff.programs.size(); ++i)
    add_program(documents[has_pages ? i : 0], diff.programs[i], diff);
  if (has_pages) return documents;
  if (blank.is_page()) documents[0].add(Text::title, "kp diff");
  add_overview(documents[0], diff);
  return documents;
}

}  // namespace kp
