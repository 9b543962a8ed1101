#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <filesystem>

#include "child_process.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "inputs.hpp"
#include "new_profiles.hpp"
#include "runtime/base/file.hpp"
#include "tool_choice.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

std::string prepare_folder(const RunOptions& options) {
  std::string folder = options.folder.empty()
                           ? kOutputDir.from_environment().value_or(kDefaultFolder)
                           : options.folder;
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0)
    error.assign(errno, std::generic_category());
  if (error)
    throw std::runtime_error(
        formatted("cannot write to {}: {}", printable(folder), error.message()));
  setenv(kOutputDir.variable, fs::absolute(folder).c_str(), 1);
  return folder;
}

std::string why_no_profile(int status) {
  if (WIFSIGNALED(status)) {
    return formatted(
        "no profile was written: signal {} ended the program. KOKKOS_TOOLS_CHECKPOINT=SECONDS or "
        "`--tools flight-recorder` keeps something of such a run.",
        WTERMSIG(status));
  }
  return "no profile was written, so Kokkos loaded no tool. That happens when\n"
         "  - the program ends before Kokkos::initialize, or does not use Kokkos;\n"
         "  - Kokkos was built with Kokkos_ENABLE_LIBDL=OFF, or the program is linked statically;\n"
         "  - the tools were built with a newer compiler than the program's C++ library;\n"
         "  - the program picks its own tool, by --kokkos-tools-libs or in code;\n"
         "  - a launcher or container does not pass on the KOKKOS_* variables (then put `kp run` "
         "inside it).";
}

void summarise(const std::vector<std::string>& files, const std::string& folder) {
  const Inputs inputs = read_profiles(files, Repeats::merge);
  complain_of(inputs.problems);
  if (inputs.runs.empty()) return;
  Terminal terminal(STDERR_FILENO);
  show_summary(terminal, Overview(inputs.runs[0]));
  terminal.paragraph("More, as text or with --html FILE as a page:", Terminal::Style::faint);
  terminal.command({"kp", "report", starts_with(folder, "-") ? "./" + folder : folder});
  write_to(stderr, '\n' + terminal.text());
}

}  // namespace

int run_command(const RunOptions& options) {
  const Process process = Process::current();
  const bool summarises = process.rank.value_or(0) == 0;
  const Catalogue catalogue;
  choose_tools(options, catalogue);
  if (summarises) warn_of_misspelt_variables(catalogue);
  const std::string folder = prepare_folder(options);
  if (!summarises) return end_like(run_child(options.command));

  const NewProfiles profiles(folder, process);
  const int status = run_child(options.command);
  try {
    const int expected = process.is_one_of_many() ? process.rank_count.value_or(INT_MAX) : 0;
    const std::vector<std::string> files = profiles.await(static_cast<std::size_t>(expected));
    if (files.empty()) complain(why_no_profile(status));
    summarise(files, folder);
  } catch (const std::exception& error) {
    complain(error.what());  // The program's status matters more than the summary.
  }
  return end_like(status);
}

}  // namespace kp
