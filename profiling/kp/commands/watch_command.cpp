#include <unistd.h>

#include <algorithm>
#include <thread>

#include "commands/commands.hpp"
#include "inputs/launches.hpp"
#include "inputs/problems.hpp"
#include "render/console.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

/// A job that was killed leaves its positions too, but no longer rewrites them.
bool may_be_running(const Position& position) {
  const double age = seconds(now<std::chrono::system_clock>()) - position.written;
  return position.signal == 0 && age < 2 * position.interval + kSecondsOfSkew;
}

std::string text_on(const std::vector<RunFiles>& runs, std::size_t rows) {
  Document out(Document::Medium::text, rows);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const ProgramFiles& of_program : runs[i].programs) {
      const Program program = read_positions(runs[i], of_program);
      const std::vector<Position>& positions = program.positions;
      const bool is_latest = i + 1 == runs.size();
      if (is_latest ? positions.empty()
                    : std::none_of(positions.begin(), positions.end(), may_be_running))
        continue;
      const std::string which =
          runs.size() > 1 ? formatted("Run {} of {}: ", i + 1, runs.size()) : "";
      out.add(Text::heading, which + joined(program.command, " "));
      show_positions(out, program);
    }
  }
  if (out.blocks.empty()) {
    out.add(Text::paragraph, runs.empty()
                                 ? "No run has left word here yet."
                                 : "No run here is running now; kp report shows the results.");
  }
  return terminal_text(out, STDOUT_FILENO);
}

}  // namespace

int watch_command(const WatchOptions& options) {
  if (!is_folder(options.folder))
    fail("{} is no folder; name the one that the job's kp run writes to",
         in_quotes(options.folder));
  const bool refreshes = !options.once && isatty(STDOUT_FILENO) != 0;
  while (true) {
    Problems passing;  // A rank that ends takes its file away, maybe while it is being read.
    std::vector<ResultFile> files = find_results({options.folder}, passing);
    // At most a thousand files a second.
    const std::chrono::milliseconds pause(std::max<std::size_t>(2000, files.size()));
    print((refreshes ? "\x1b[H\x1b[2J" : "") +
          text_on(sort_into_runs(std::move(files)), options.rows));
    if (!refreshes) return 0;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace kp
