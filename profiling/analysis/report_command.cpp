#include <unistd.h>

#include "commands.hpp"
#include "console.hpp"
#include "inputs.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

/// Moves the flight records out of `paths`. A folder that holds nothing else stands for its own.
std::vector<std::string> take_flight_records(std::vector<std::string>& paths) {
  std::vector<std::string> records;
  std::vector<std::string> rest;
  for (const std::string& path : paths) {
    std::vector<std::string> found;
    if (ends_with(path, flight::kSuffix)) found = {path};
    if (is_folder(path) && !holds_profiles(path)) found = files_in(path, flight::kSuffix);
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

}  // namespace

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

}  // namespace kp
