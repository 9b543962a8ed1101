// Reads every run that some paths hold, for the commands that compare runs.
#include <filesystem>

#include "inputs/program.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

void add_paths_meant_by(const std::string& argument, std::vector<std::string>& paths) {
  for (const std::string& path :
       std::filesystem::exists(argument) ? std::vector{argument} : split(argument, ",")) {
    const std::size_t known = paths.size();
    for (const std::string& inner :
         is_folder(path) ? files_in(path, {""}) : std::vector<std::string>()) {
      if (is_folder(inner) && !files_in(inner, {".kp.json"}).empty()) paths.push_back(inner);
    }
    if (paths.size() == known || !results_in(path).empty()) paths.push_back(path);
  }
}

}  // namespace

std::vector<std::vector<Program>> read_all_runs(const std::vector<std::string>& arguments,
                                                Problems& problems) {
  const std::size_t known_problems = problems.size();
  std::vector<std::string> paths;
  for (const std::string& argument : arguments) add_paths_meant_by(argument, paths);
  std::vector<std::vector<Program>> runs;
  for (const RunFiles& run : sort_into_runs(find_results(paths, problems))) {
    std::vector<Program> programs;
    for (const ProgramFiles& files : run.programs) {
      std::optional<Program> program = read_program(run, files, 0, problems);
      if (program && program->profile) programs.push_back(std::move(*program));
    }
    if (!programs.empty()) runs.push_back(std::move(programs));
  }
  if (runs.empty() && problems.size() == known_problems)
    problems.push_back(in_quotes(joined(arguments, " ")) + ": it names no profile");
  return runs;
}

}  // namespace kp
