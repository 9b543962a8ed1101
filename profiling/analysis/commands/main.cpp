#include <unistd.h>

#include <CLI/CLI.hpp>

#include "commands/commands.hpp"
#include "commands/console.hpp"
#include "commands/signal_witness.hpp"
#include "runtime/base/file.hpp"

namespace {

constexpr const char* kExamples = R"(
Examples:
  kp run -- ./app input.txt            profile a program, and see a summary
  mpirun -n 64 kp run -o run1 -- ./app the same for an MPI job
  kp watch run1                        where its ranks are now, and why it hangs
  kp report run1                       findings, kernels, tree, memory, copies and ranks
  kp report run1 --html run1.html      one page that works offline
  kp diff run1 run2 --fail-above 10%   did a change make it slower?
  kp list                              the tools and their settings

Exit status: 0 for success, 1 for a regression, 2 for bad use or input. `kp run` returns the
program's own.)";

int run(int argc, char** argv) {
  CLI::App app("Profiles Kokkos programs, and explains the results.", "kp");
  app.set_version_flag("--version", "kp (Kokkos Tools) " KP_VERSION);
  app.footer(kExamples);
  app.require_subcommand(0, 1);
  const CLI::Range positive(1, 1'000'000'000);

  kp::RunOptions launch;
  CLI::App* run = app.add_subcommand("run", "Run a program, record its profile and summarise it");
  run->add_option("--tools", launch.tools,
                  "More tools, between commas: names from `kp list`, or paths");
  run->add_flag("--trace", launch.trace, "Also record a timeline");
  run->add_flag("--hotspots", launch.hotspots,
                "Also sample the CPU, for hot functions, hot lines and the threads' shares");
  run->add_flag("--no-mpi", launch.no_mpi, "Do not measure MPI's calls, and preload nothing");
  run->add_flag("--no-lines", launch.no_lines, "Do not look for the source line of each call");
  run->add_option("--sample", launch.sample, "Time about one launch in N of each kernel")
      ->check(positive);
  run->add_option("-o,--output", launch.folder, "The folder for all files (default: kp-results)");
  run->add_option("--kokkos", launch.kokkos,
                  "The program's Kokkos release, such as 4.6, where kp cannot tell");
  run->add_option("command", launch.command, "The program and its arguments, after --");
  run->positionals_at_end();

  kp::ReportOptions report_options;
  CLI::App* report = app.add_subcommand("report", "Explain profiles or flight records");
  report->add_option("files", report_options.paths, "Files or folders (default: kp-results)");
  report->add_option("--format", report_options.format, "What to print")
      ->transform(CLI::IsMember({"text", "json", "csv", "folded"}, CLI::ignore_case));
  report->add_option("--html", report_options.html, "Write a self-contained page to this file");
  report
      ->add_option("--run", report_options.run,
                   "Of several runs in a folder, this one; 1 is the oldest")
      ->check(positive);
  report->add_option("--program", report_options.program,
                     "Of a run's programs, only the one with this number or name");
  report->add_option("--top", report_options.rows, "The most rows in a table")->check(positive);

  kp::DiffOptions diff_options;
  CLI::App* diff = app.add_subcommand("diff", "Compare two sets of runs by call path");
  diff->add_option("before", diff_options.before, "A file or folder, or several between commas")
      ->required();
  diff->add_option("after", diff_options.after, "The same")->required();
  diff->add_option("--fail-above", diff_options.tolerance,
                   "The growth that is a regression (default: 10%)");
  diff->add_option("--top", diff_options.rows, "The most rows in a table")->check(positive);

  kp::WatchOptions watch_options;
  CLI::App* watch = app.add_subcommand("watch", "Show where the ranks of a running job are");
  watch->add_option("folder", watch_options.folder, "The job's folder (default: kp-results)");
  watch->add_flag("--once", watch_options.once,
                  "Print once and end, as it does without a terminal");
  watch->add_option("--top", watch_options.rows, "The most groups of ranks")->check(positive);

  const CLI::App* list = app.add_subcommand("list", "Show the installed tools and their settings");

  // What follows `--` is the program's, and CLI11 would read words such as `[a,b]` as lists.
  char** const end = argv + argc;
  char** const dashes =
      argc > 1 && argv[1] == run->get_name() ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kp::kBadUse;
  }
  launch.command.insert(launch.command.end(),
                        dashes + (dashes != end && launch.command.empty() ? 1 : 0), end);

  if (report->parsed()) return kp::report_command(report_options);
  if (diff->parsed()) return kp::diff_command(diff_options);
  if (watch->parsed()) return kp::watch_command(watch_options);
  if (list->parsed()) return kp::list_command();
  if (!launch.command.empty()) return kp::run_command(launch);
  std::cerr << (run->parsed() ? "kp: no program was given; try `kp run -- ./app`\n" : app.help());
  return kp::kBadUse;
}

// Unwinding would not do: freeing a JSON document takes memory too.
[[noreturn]] void give_up_for_memory() {
  kp::write_fully(STDERR_FILENO, "kp: there is not enough memory to read the profiles\n");
  _exit(kp::kBadUse);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 1 && std::string_view(argv[0]) == kp::kWitnessName) return kp::answer_as_witness();
  std::set_new_handler(give_up_for_memory);
  return run(argc, argv);
} catch (const std::exception& error) {
  kp::complain(error.what());
  return kp::kBadUse;
}
