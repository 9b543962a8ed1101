#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "commands/commands.hpp"
#include "commands/console.hpp"
#include "model/pairing.hpp"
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

/// A side is a file, a folder, a folder of folders, or several of those between commas.
std::vector<std::string> paths_of_side(const std::string& side) {
  std::vector<std::string> paths;
  for (const std::string& path :
       std::filesystem::exists(side) ? std::vector{side} : split(side, ",")) {
    const std::size_t known = paths.size();
    for (const std::string& inner :
         is_folder(path) ? files_in(path, "") : std::vector<std::string>()) {
      if (is_folder(inner) && !files_in(inner, ".kp.json").empty()) paths.push_back(inner);
    }
    if (paths.size() == known || !results_in(path).empty()) paths.push_back(path);
  }
  return paths;
}

std::vector<Repeats> read_side(const std::string& side, Problems& problems) {
  const std::size_t known_problems = problems.size();
  std::vector<std::vector<Program>> runs;
  for (const RunFiles& run : sort_into_runs(find_results(paths_of_side(side), problems))) {
    runs.emplace_back();
    for (const ProgramFiles& files : run.programs) {
      std::optional<Program> program = read_program(run, files, 0, problems);
      if (program && program->profile) runs.back().push_back(std::move(*program));
    }
  }
  std::vector<Repeats> repeats = sort_into_repeats(std::move(runs));
  if (repeats.empty() && problems.size() == known_problems)
    problems.push_back(in_quotes(side) + ": it names no profile");
  return repeats;
}

}  // namespace

int diff_command(const DiffOptions& options) {
  const double tolerance = tolerance_in(options.tolerance);
  Problems problems;
  const std::vector<Repeats> before = read_side(options.before, problems);
  const std::vector<Repeats> after = read_side(options.after, problems);
  const bool all_read = complain_of(problems);
  if (before.empty() || after.empty()) return kBadUse;

  Terminal terminal(STDOUT_FILENO);
  std::array<std::size_t, 3> verdicts{};
  const std::vector<Pair> pairs = pair_up(before, after);
  for (const auto& [old, now] : pairs) {
    if (old == nullptr || now == nullptr) {
      terminal.heading(formatted("Only {}, so not compared: {}",
                                 old == nullptr ? "after" : "before",
                                 joined((old == nullptr ? now : old)->front().command, " ")));
      continue;
    }
    const Comparison comparison = compare(*old, *now, tolerance);
    show_comparison(terminal, comparison, options.rows);
    ++verdicts.at(static_cast<std::size_t>(comparison.verdict));
  }
  const auto [steady, noisy, regressed] = verdicts;
  if (pairs.size() > 1) {
    terminal.heading(formatted("Of {} compared, {} regressed, {} did not, and {} cannot be judged.",
                               counted(steady + noisy + regressed, "program"), regressed, steady,
                               noisy));
  }
  print(terminal.text());
  if (steady + noisy + regressed == 0)
    throw std::runtime_error("the sides have no program in common");
  if (!all_read) return kBadUse;
  return regressed > 0 ? kRegression : 0;
}

}  // namespace kp
