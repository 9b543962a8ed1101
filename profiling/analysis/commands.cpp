#include "commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "catalogue.hpp"
#include "inputs.hpp"
#include "runtime/file.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

void print(std::string_view text) {
  const int error = write_to(stdout, text);
  if (error != 0 && error != EPIPE)
    throw std::runtime_error("cannot write the output: " + error_text(error));
}

/// Returns whether there was nothing to complain of.
bool complain_of(const std::vector<std::string>& problems) {
  for (const std::string& problem : problems) complain("cannot read " + problem);
  return problems.empty();
}

bool is_folder(const std::string& path) {
  std::error_code counts_as_no;
  return fs::is_directory(path, counts_as_no);
}

/// Moves the flight records out of `paths`. A folder that holds nothing else stands for its own.
std::vector<std::string> take_flight_records(std::vector<std::string>& paths) {
  std::vector<std::string> records;
  std::vector<std::string> rest;
  for (const std::string& path : paths) {
    std::vector<std::string> found;
    if (ends_with(path, flight::kSuffix)) found = {path};
    if (is_folder(path) && files_in(path, ".kp.json").empty())
      found = files_in(path, flight::kSuffix);
    if (found.empty()) rest.push_back(path);
    records.insert(records.end(), found.begin(), found.end());
  }
  paths = std::move(rest);
  return records;
}

bool report_flight_records(const std::vector<std::string>& files, const ReportOptions& options) {
  if (!files.empty() && (options.format != "text" || !options.html.empty())) {
    throw std::runtime_error("a flight record can only be shown as text: " + printable(files[0]));
  }
  std::vector<std::string> problems;
  for (const std::string& path : files) {
    Terminal terminal(STDOUT_FILENO);
    try {
      show_flight_record(terminal, read_flight_record(read_file_or_throw(path, 64U << 20U)),
                         options.rows);
    } catch (const std::runtime_error& error) {
      problems.push_back(formatted("{}: {}", printable(path), error.what()));
    }
    print(terminal.text() + (&path != &files.back() ? "\n" : ""));
  }
  return complain_of(problems);
}

std::string view_of(const Overview& overview, const ReportOptions& options) {
  if (options.format == "json") return json_view(overview);
  if (options.format == "csv") return csv_view(overview);
  if (options.format == "folded") return folded_view(overview);
  Terminal terminal(STDOUT_FILENO);
  show_report(terminal, overview, options.rows);
  return terminal.text();
}

double tolerance_in(const std::string& text) {
  constexpr Setting kTolerance{"", Setting::Type::percent, "", ""};
  const std::optional<double> percent = kTolerance.read(trimmed(text));
  if (!percent || *percent < 0) {
    throw std::runtime_error(formatted(
        "--fail-above is {}, but it takes a percentage such as 10% or 2.5%", in_quotes(text)));
  }
  if (*percent > 0 && *percent < 1 && !contains(text, "%")) {
    throw std::runtime_error(
        formatted("--fail-above {0} may mean {0}% or {1:g}%; write the one you mean", *percent,
                  *percent * 100));
  }
  return *percent / 100;
}

/// A side is a file, a folder, a folder of folders with a run in each, or several between commas.
Inputs read_side(const std::string& side) {
  Inputs all;
  std::vector<std::vector<std::string>> groups(1);
  for (const std::string& path : fs::exists(side) ? std::vector{side} : split(side, ",")) {
    if (!is_folder(path)) {
      groups[0].push_back(path);
      continue;
    }
    const std::size_t known = groups.size();
    for (const std::string& inner : files_in(path, "")) {
      if (is_folder(inner) && !files_in(inner, ".kp.json").empty()) groups.push_back({inner});
    }
    if (groups.size() == known || !files_in(path, ".kp.json").empty()) groups.push_back({path});
  }
  for (const std::vector<std::string>& group : groups) {
    Inputs part = read_profiles(group, Repeats::keep_apart);
    std::move(part.runs.begin(), part.runs.end(), std::back_inserter(all.runs));
    all.problems.insert(all.problems.end(), part.problems.begin(), part.problems.end());
  }
  if (all.runs.empty() && all.problems.empty())
    all.problems.push_back(in_quotes(side) + ": it names no file");
  return all;
}

}  // namespace

void complain(const std::string& text) { write_to(stderr, "kp: " + text + '\n'); }

int report_command(const ReportOptions& options) {
  std::vector<std::string> paths = options.paths;
  bool all_read = report_flight_records(take_flight_records(paths), options);
  if (paths.empty()) return all_read ? 0 : kBadUse;

  const bool is_one_folder = paths.size() == 1 && is_folder(paths[0]);
  const Inputs inputs = read_profiles(paths, is_one_folder ? Repeats::keep_latest : Repeats::merge);
  all_read = complain_of(inputs.problems) && all_read;
  if (inputs.runs.empty()) return kBadUse;

  Overview overview(inputs.runs[0]);
  if (!inputs.problems.empty())
    overview.notes.push_back(
        formatted("Files that could not be read: {}.", inputs.problems.size()));
  if (inputs.earlier_runs_left_out > 0) {
    overview.notes.push_back(
        formatted("This is the latest of {} runs in the folder; name files to see the others.",
                  inputs.earlier_runs_left_out + 1));
  }
  if (options.html.empty() || options.format != "text") print(view_of(overview, options));
  if (!options.html.empty()) {
    if (const int error = replace_file(options.html, html_view(overview)); error != 0) {
      throw std::runtime_error(
          formatted("cannot write {}: {}", printable(options.html), error_text(error)));
    }
    complain("wrote " + printable(options.html));
  }
  return all_read ? 0 : kBadUse;
}

int diff_command(const DiffOptions& options) {
  const double tolerance = tolerance_in(options.tolerance);
  const Inputs before = read_side(options.before);
  const Inputs after = read_side(options.after);
  const bool before_read = complain_of(before.problems);
  const bool all_read = complain_of(after.problems) && before_read;
  if (before.runs.empty() || after.runs.empty()) return kBadUse;

  Terminal terminal(STDOUT_FILENO);
  terminal.paragraph(formatted(
      "Runs compared: {} before, {} after. Figures are the least of a side's runs, per rank.",
      before.runs.size(), after.runs.size()));
  const Profile& old = before.runs.back();
  const Profile& now = after.runs.back();
  if (old.ranks.size() != now.ranks.size() || old.timing != now.timing || old.is_partial() ||
      now.is_partial()) {
    terminal.paragraph("The sides differ in ranks or in how they were timed, or one is partial.",
                       Terminal::Style::alert);
  }
  const std::vector<Change> changes = compare(before.runs, after.runs, tolerance);
  show_changes(terminal, changes, tolerance, options.rows);
  print(terminal.text());
  if (!all_read) return kBadUse;
  return !changes.empty() && changes[0].is_regression ? kRegression : 0;
}

int list_command() {
  const Catalogue catalogue;
  std::string text;
  for (const Catalogue::Entry& entry : catalogue.entries()) {
    const ToolSpec& spec = entry.tool->spec;
    text += help_for(formatted("{} ({}.so): {}", spec.name, entry.tool->library, spec.summary),
                     spec.settings);
  }
  print(text.substr(text.empty() ? 0 : 1) + help_for("For every tool:", common_settings()));
  for (const std::string& problem : catalogue.problems())
    complain("cannot load " + printable(problem));
  return 0;
}

}  // namespace kp
