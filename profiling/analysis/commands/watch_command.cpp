#include <unistd.h>

#include <stdexcept>
#include <thread>

#include "commands/commands.hpp"
#include "commands/console.hpp"
#include "runtime/base/text.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

struct Sight {
  std::string text;
  std::size_t files = 0;
};

Sight look_at(const WatchOptions& options) {
  Problems passing;  // A rank that ends takes its file away, maybe while it is being read.
  std::vector<ResultFile> files = find_results({options.folder}, passing);
  Sight sight{"", files.size()};
  const std::vector<RunFiles> runs = sort_into_runs(std::move(files));
  Terminal terminal(STDOUT_FILENO);
  for (const ProgramFiles& of_program :
       runs.empty() ? std::vector<ProgramFiles>() : runs.back().programs) {
    const Program program = read_positions(runs.back(), of_program);
    if (program.positions.empty()) continue;
    terminal.heading(joined(program.command, " "));
    show_positions(terminal, program, options.rows);
  }
  if (terminal.text().empty()) {
    terminal.paragraph(
        runs.empty()
            ? "No run has left word here yet."
            : "Nothing of the latest run here is running now; kp report shows its results.");
  }
  sight.text = terminal.text();
  return sight;
}

}  // namespace

int watch_command(const WatchOptions& options) {
  if (!is_folder(options.folder))
    throw std::runtime_error(
        formatted("{} is no folder; name the one that the job's kp run writes to",
                  in_quotes(options.folder)));
  const bool refreshes = !options.once && isatty(STDOUT_FILENO) != 0;
  while (true) {
    const Sight sight = look_at(options);
    print((refreshes ? "\x1b[H\x1b[2J" : "") + sight.text);
    if (!refreshes) return 0;
    constexpr double kFilesPerSecond = 1000;
    std::this_thread::sleep_for(std::chrono::duration<double>(
        std::max(2.0, static_cast<double>(sight.files) / kFilesPerSecond)));
  }
}

}  // namespace kp
