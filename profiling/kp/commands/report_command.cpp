#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "commands/commands.hpp"
#include "inputs/check_results.hpp"
#include "inputs/problems.hpp"
#include "render/console.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "sections/check.hpp"
#include "sections/dashboards.hpp"
#include "sections/data_frames.hpp"
#include "sections/kernel.hpp"
#include "sections/limits.hpp"
#include "sections/report.hpp"

namespace kp {
namespace {

/// Each file that is named stands for its run, and each folder for its latest.
std::vector<const RunFiles*> choose_runs(const std::vector<RunFiles>& runs,
                                         const ReportOptions& options,
                                         std::vector<std::string>& notes) {
  if (options.run > runs.size())
    fail("--run is {}, but these files hold {}", options.run, counted(runs.size(), "run"));
  if (options.run > 0) return {&runs[options.run - 1]};
  std::map<std::size_t, const RunFiles*> latest;
  for (const RunFiles& run : runs) {
    for (const ProgramFiles& program : run.programs) {
      for (const ResultFile& file : program.files) {
        if (file.folder) latest[*file.folder] = &run;
      }
    }
  }
  std::vector<const RunFiles*> chosen;
  for (const RunFiles& run : runs) {
    if (run.has_file(
            [&](const ResultFile& file) { return !file.folder || latest[*file.folder] == &run; }))
      chosen.push_back(&run);
  }
  if (chosen.size() < runs.size()) {
    notes.push_back(
        formatted("{} of {} runs in the folder{}; --run N shows another, from 1 for the oldest.",
                  chosen.size() == 1 ? "This is the latest" : "These are the latest", runs.size(),
                  latest.size() > 1 ? "s" : ""));
  }
  return chosen;
}

bool is_for_people(const ReportOptions& options) {
  return (options.format == "text" || options.format == "markdown") && options.html.empty();
}

/// Lays out one program after another, so that only one is in memory at a time.
struct Printer {
  const ReportOptions& options;
  const std::vector<Limit>& limits;
  bool has_several;
  Csv csv = blank_csv(options.table);
  Grouping grouping = options.by == "function" ? Grouping::by_function : Grouping::by_region;
  std::size_t shown = 0;
  std::vector<std::string> json = {};
  std::vector<std::string> pages = {};
  BenchmarkFile benchmarks = {};
  LimitCheck::Outcome worst = LimitCheck::Outcome::held;
  bool has_left_out = false;

  void add(const Program& program, const std::string& heading,
           const std::vector<std::string>& notes) {
    if (options.kernel) return add_kernel(program, heading);
    if (!limits.empty() || options.format == "ctest") add_limits(program, heading);
    if (options.format == "benchmark") add_benchmarks(program);
    if (is_for_people(options)) {
      if (!limits.empty()) return;
      Document document(Document::Medium::text, options.rows);
      if (has_several) document.add(Text::title, "==== " + heading);
      show_report(document, program, notes, grouping);
      if (shown++ > 0) print("\n");
      return print_document(document, options.format);
    }
    if (!program.profile) {
      return complain(formatted("{} left no profile, and its other files can only be shown as text",
                                in_quotes(program.name)));
    }
    if (program.profile->has_no_figures() &&
        (options.format == "csv" || options.format == "folded"))
      return complain(formatted("{} has left no figures", in_quotes(program.name)));
    ++shown;
    if (options.format == "json") json.push_back(json_of(Analysis(program, notes, grouping)));
    if (options.format == "csv") add_rows(csv, options.table, ProgramReport(program));
    if (options.format == "folded")
      print(folded_stacks(ProgramReport(program), grouping,
                          has_several ? formatted("{} ({})", program.name, shown) : ""));
    if (options.html.empty()) return;
    Document page(Document::Medium::page);
    page.page_has_source = options.with_source;
    show_report(page, program, notes, grouping);
    pages.push_back(page_data_of(page));
  }

  /// For people the verdict takes the report's place. Beside any other output, it is on stderr.
  void add_limits(const Program& program, const std::string& heading) {
    if (!program.profile || program.profile->has_no_figures()) {
      has_left_out = true;
      return complain(formatted("{} has left no figures to judge", in_quotes(program.name)));
    }
    const ProgramReport report(program);
    const std::vector<LimitCheck> checks = check_limits(report, limits);
    if (options.format == "ctest" && is_whole(program))
      print(ctest_measurements(report, checks, options.rows, has_several ? heading + ": " : ""));
    if (checks.empty()) return;
    for (const LimitCheck& check : checks) worst = std::max(worst, check.outcome);
    Document document(Document::Medium::text, options.rows);
    if (has_several) document.add(Text::title, "==== " + heading);
    show_limits(document, report, checks);
    if (!is_for_people(options)) {
      write_to(stderr, terminal_text(document, STDERR_FILENO));
      return;
    }
    if (shown++ > 0) print("\n");
    print_document(document, options.format);
  }

  /// On a dashboard, a run that ended early would pass for a quick one.
  bool is_whole(const Program& program) {
    const std::string why = why_incomplete(program);
    if (why.empty()) return true;
    has_left_out = true;
    complain(formatted("the figures of {} are left out, since {}", in_quotes(program.name), why));
    return false;
  }

  void add_benchmarks(const Program& program) {
    if (is_whole(program)) benchmarks.add(ProgramReport(program), options.rows);
  }

  void add_kernel(const Program& program, const std::string& heading) {
    if (!program.profile || program.profile->has_no_figures()) return;
    const Analysis report(program, {}, grouping);
    for (const Label* kernel : kernels_named(report, *options.kernel)) {
      Document document(options.html.empty() ? Document::Medium::text : Document::Medium::page,
                        options.rows);
      document.page_has_source = options.with_source;
      if (has_several && !document.is_page()) document.add(Text::title, "==== " + heading);
      show_kernel(document, report, *kernel);
      if (document.is_page()) {
        pages.push_back(page_data_of(document));
      } else {
        if (shown > 0) print("\n");
        print_document(document, options.format);
      }
      ++shown;
    }
  }

  /// Returns whether there was anything to show.
  bool finish() const {
    if (!json.empty()) print(joined_reports(json));
    if (options.format == "csv" && shown > 0) print(csv.text());
    if (!benchmarks.empty()) print(benchmarks.text());
    if (!pages.empty()) write_page(options.html, pages);
    return shown > 0;
  }
};

struct Chosen {
  const RunFiles* run;
  const ProgramFiles* files;
  std::string heading;
};

std::vector<Chosen> choose_programs(const std::vector<const RunFiles*>& runs,
                                    const std::string& wanted) {
  std::vector<Chosen> chosen;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::vector<ProgramFiles>& programs = runs[i]->programs;
    for (std::size_t j = 0; j < programs.size(); ++j) {
      if (!wanted.empty() && wanted != std::to_string(j + 1) && wanted != programs[j].name())
        continue;
      std::vector<std::string> parts;
      if (runs.size() > 1) parts.push_back(formatted("Run {} of {}", i + 1, runs.size()));
      if (programs.size() > 1)
        parts.push_back(formatted("Program {} of {}", j + 1, programs.size()));
      chosen.push_back({runs[i], &programs[j], joined(parts, ": ")});
    }
  }
  if (chosen.empty() && !runs.empty())
    fail("--program is {}, but no program has that number or name", in_quotes(wanted));
  return chosen;
}

/// Shows the checks among the paths, and returns the paths that are left for profiles. A folder
/// stands for whichever is later.
std::vector<std::string> show_checks(const ReportOptions& options) {
  const bool is_text = is_for_people(options) || options.format == "ctest";
  std::vector<std::string> rest;
  std::set<std::string> shown;
  for (const std::string& path : options.paths) {
    const bool is_file = ends_with(path, check::kResultSuffix) && !is_folder(path);
    if (is_file && !is_text)
      fail("{}: a result of kp check can only be shown as text", printable(path));
    std::vector<check::Result> results;
    try {
      if (is_file || (is_text && options.run == 0 && is_folder(path)))
        results = stored_check_results(path);
    } catch (const std::runtime_error& error) {
      fail("{}: {}", printable(path), error.what());
    }
    Problems of_profiles;
    const std::vector<ResultFile> others =
        is_file || results.empty() ? std::vector<ResultFile>{} : find_results({path}, of_profiles);
    const auto is_later = [&](const ResultFile& it) { return it.started > results[0].started; };
    if (results.empty() || std::any_of(others.begin(), others.end(), is_later)) {
      rest.push_back(path);
      continue;
    }
    if (!shown.insert(results[0].identity.run).second) continue;
    if (!options.limits.empty())
      fail("{}: the latest run there is a kp check, which has no figures to limit",
           printable(path));
    const CheckSummary summary = summarise_checks(results);
    if (options.format == "ctest") {
      print(ctest_measurements(summary, results));
      continue;
    }
    Document document;
    show_verdict(document, summary, false);
    for (const std::string& problem : summary.problems) document.add(Text::paragraph, problem);
    if (!others.empty())
      document.add(
          Text::aside,
          "The folder also holds earlier profiles; --run N shows one, from 1 for the oldest.");
    show_coverage(document, summary);
    print_document(document, options.format);
  }
  return rest;
}

}  // namespace

int report_command(const ReportOptions& options) {
  if (!options.table.empty() && options.format != "csv")
    fail("--table gives CSV, but --format is {}", options.format);
  if (options.kernel && options.format != "text" && options.format != "markdown")
    fail("--kernel gives text, Markdown or a page; for scripts, leave it out and see host_kernels");
  if (options.kernel && !options.limits.empty())
    fail("--limit does not go with --kernel; name the kernel in the limit, as in time@NAME=2s");
  const std::vector<Limit> limits = parse_limits(options.limits);
  refuse_to_overwrite(options.html);
  const std::vector<std::string> paths = options.kernel ? options.paths : show_checks(options);
  if (paths.empty()) return 0;
  Problems problems;
  const std::vector<RunFiles> runs = sort_into_runs(find_results(paths, problems));
  const std::size_t unplaced = problems.size();
  bool all_read = complain_of(problems);
  std::vector<std::string> on_runs;
  const std::vector<Chosen> programs =
      choose_programs(choose_runs(runs, options, on_runs), options.program);

  Printer printer{options, limits, programs.size() > 1};
  for (const auto& [run, files, heading] : programs) {
    problems.clear();
    const std::optional<Program> program = read_program(*run, *files, options.rows, problems);
    all_read = complain_of(problems) && all_read;
    std::vector<std::string> notes = on_runs;
    if (const std::size_t unread = unplaced + problems.size(); unread > 0)
      notes.insert(notes.begin(), formatted("Files that could not be read: {}.", unread));
    if (program) printer.add(*program, heading, notes);
  }
  if (options.kernel && printer.shown == 0 && !programs.empty())
    fail("--kernel is {}, but no kernel has that in its name; `kp report` lists them",
         in_quotes(*options.kernel));
  if (!printer.finish() || !all_read) return kBadUse;
  if (printer.worst == LimitCheck::Outcome::exceeded) return kRegressionOrFault;
  return printer.worst == LimitCheck::Outcome::held && !printer.has_left_out ? 0 : kBadUse;
}

}  // namespace kp
