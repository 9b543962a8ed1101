#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "commands.hpp"
#include "console.hpp"
#include "inputs.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/setting.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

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
  for (const std::string& path :
       std::filesystem::exists(side) ? std::vector{side} : split(side, ",")) {
    if (!is_folder(path)) {
      groups[0].push_back(path);
      continue;
    }
    const std::size_t known = groups.size();
    for (const std::string& inner : files_in(path, "")) {
      if (holds_profiles(inner)) groups.push_back({inner});
    }
    if (groups.size() == known || holds_profiles(path)) groups.push_back({path});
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

}  // namespace kp
