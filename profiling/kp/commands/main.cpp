// All of kp's commands and options. Its help, man page and completion are made from these.
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "commands/commands.hpp"
#include "launch/child_process.hpp"
#include "render/console.hpp"
#include "runtime/base/file.hpp"
#include "sections/data_frames.hpp"

namespace kp {
namespace {

constexpr const char* kExamples = R"(
Examples:
  kp run -- ./app input.txt            profile a program, and see a summary
  mpirun -n 64 kp run -o run1 -- ./app the same for an MPI job
  kp watch run1                        where its ranks are now, and why it hangs
  kp report run1                       findings, kernels, tree, memory, copies and ranks
  kp report run1 --html run1.html      one page that works offline
  kp report run1 --kernel force        one kernel: what limits it, and its source
  kp report run1 --limit memory=2GiB   did it stay within a limit?
  kp diff run1 run2 --fail-above 10%   did a change make it slower?
  kp check -- ./app input.txt          which kernel made the NaN, or left its View?
  kp diff run1 run2 --fail-on copies   did it add even one copy?
  kp scale on1 on2 on4                 where does it stop scaling?
  kp list                              the tools and their settings

Exit status: 0 for success, 1 for a regression, a fault or a limit that was exceeded, 2 for bad use
or input. `kp run` returns the program's own.)";

CLI::Range positive() { return {1, 1'000'000'000}; }

/// For an option that can be repeated. CLI11 would read a value such as `[ab]` as a list of its
/// own.
void add_repeatable(CLI::App* command, const char* flag, std::vector<std::string>& list,
                    const char* help) {
  command
      ->add_option_function<std::string>(
          flag, [&list](const std::string& value) { list.push_back(value); }, help)
      ->trigger_on_parse();
}

void add_run(CLI::App& app, RunOptions& options) {
  CLI::App* run = app.add_subcommand("run", "Run a program, record its profile and summarise it");
  run->add_option("--tools", options.tools,
                  "More tools, between commas: names from `kp list`, or paths");
  run->add_flag("--trace", options.trace, "Also record a timeline");
  run->add_flag("--hotspots", options.hotspots,
                "Also sample the CPU, for hot functions, hot lines and the threads' shares");
  run->add_flag("--no-mpi", options.no_mpi, "Do not measure MPI's calls, and preload nothing");
  run->add_flag("--no-lines", options.no_lines, "Do not look for the source line of each call");
  run->add_option("--sample", options.sample, "Time about one launch in N of each kernel")
      ->check(positive());
  run->add_flag("--exact", options.exact, "Time every call, whatever that costs")
      ->excludes("--sample");
  run->add_flag("--counters", options.counters,
                "Say what limits each kernel, on the CPU or an NVIDIA GPU");
  run->add_option("--overhead", options.overhead,
                  "The share of the run that the tools may cost (default: 2%)")
      ->excludes("--exact", "--counters", "--trace");
  run->add_option("--summary-time", options.summary_time,
                  "The seconds after which the summary reads no more ranks (default: 10)");
  add_repeatable(run, "--tag", options.tags,
                 "NAME=VALUE to store in the profile, such as commit=abc123; can be repeated");
  run->add_option("-o,--output", options.folder, "The folder for all files (default: kp-results)");
  run->add_option("--kokkos", options.kokkos,
                  "The program's Kokkos release, such as 4.6, where kp cannot tell");
  run->add_option("command", options.command, "The program and its arguments, after --");
  run->positionals_at_end();
}

void add_report(CLI::App& app, ReportOptions& options) {
  CLI::App* report = app.add_subcommand("report", "Explain profiles or flight records");
  report->add_option("files", options.paths, "Files or folders (default: kp-results)");
  report->add_option("--format", options.format, "What to print")
      ->transform(CLI::IsMember({"text", "markdown", "json", "csv", "folded", "benchmark", "ctest"},
                                CLI::ignore_case));
  add_repeatable(report, "--limit", options.limits,
                 "Fail above this, such as memory=2GiB, fences=1000, or time@solve=30s for one "
                 "region; can be repeated");
  report->add_option("--table", options.table, "A tidy table in CSV, for a data frame")
      ->transform(CLI::IsMember(tidy_table_names(), CLI::ignore_case));
  report->add_option("--by", options.by, "What to group kernels, copies and MPI calls under")
      ->transform(CLI::IsMember({"region", "function"}, CLI::ignore_case));
  report->add_option("--html", options.html, "Write a self-contained page to this file");
  report
      ->add_flag("--with-source", options.with_source, "Put the kernels' source text into the page")
      ->needs("--html");
  report->add_option("--kernel", options.kernel,
                     "Show all that is known of the kernel with this label, or this part of one");
  report->add_option("--run", options.run, "Of several runs in a folder, this one; 1 is the oldest")
      ->check(positive());
  report->add_option("--program", options.program,
                     "Of a run's programs, only the one with this number or name");
  report->add_option("--top", options.rows, "The most rows in a table")->check(positive());
  report->callback([report, &options] {
    if (report->count("--table") > 0 && report->count("--format") == 0) options.format = "csv";
    if (options.by == "function" && options.format == "csv" && options.table.empty())
      options.table = "functions";
  });
}

void add_diff(CLI::App& app, DiffOptions& options) {
  CLI::App* diff = app.add_subcommand("diff", "Compare two sets of runs by call path");
  diff->add_option("before", options.before, "A file or folder, or several between commas")
      ->required();
  diff->add_option("after", options.after, "The same")->required();
  diff->add_option("--fail-above", options.tolerance,
                   "The growth that is a regression (default: 10%)");
  diff->add_option("--fail-on", options.fail_on,
                   "Fail on any growth in these counts or their bytes, and judge times only with "
                   "--fail-above: fences,copies,allocations,kernels,messages")
      ->allow_extra_args(false);
  diff->add_flag("--fail-on-noise", options.fails_on_noise,
                 "Also fail if the times are too noisy to judge");
  diff->add_option("--format", options.format, "What to print")
      ->transform(CLI::IsMember({"text", "json", "markdown"}, CLI::ignore_case));
  diff->add_option("--html", options.html, "Also write a page with a differential flame graph");
  diff->add_option("--top", options.rows, "The most rows in a table")->check(positive());
}

void add_scale(CLI::App& app, ScaleOptions& options) {
  CLI::App* scale =
      app.add_subcommand("scale", "Compare runs on different numbers of ranks, threads or GPUs");
  scale->add_option("files", options.paths, "Files or folders (default: kp-results)");
  scale->add_flag("--weak", options.is_weak, "The problem grows with the size of the run");
  scale->add_option("--format", options.format, "What to print")
      ->transform(CLI::IsMember({"text", "json", "csv", "markdown"}, CLI::ignore_case));
  scale->add_option("--program", options.program,
                    "Of each run's programs, only the one with this number or name");
  scale->add_option("--html", options.html, "Also write a page with plots");
  scale->add_option("--top", options.rows, "The most rows in a table")->check(positive());
}

void add_watch(CLI::App& app, WatchOptions& options) {
  CLI::App* watch = app.add_subcommand("watch", "Show where the ranks of a running job are");
  watch->add_option("folder", options.folder, "The job's folder (default: kp-results)");
  watch->add_flag("--once", options.once, "Print once and end, as it does without a terminal");
  watch->add_option("--top", options.rows, "The most groups of ranks")->check(positive());
}

void add_check(CLI::App& app, CheckOptions& options) {
  CLI::App* check =
      app.add_subcommand("check", "Run a program, and name the kernel that makes a wrong answer");
  add_repeatable(check, "--exclude", options.excluded,
                 "Leave alone Views with this label or pattern");
  add_repeatable(check, "--allow-infinity", options.may_be_infinite,
                 "Such Views may hold infinities");
  add_repeatable(check, "--type", options.types, "LABEL=double, float, int, long or pointer");
  CLI::Option* no_fill =
      check->add_flag("--no-fill", options.no_fill, "Do not fill new Views with a NaN");
  check->add_flag("--no-guards", options.launch.no_guards,
                  "Do not look for accesses outside Views");
  check->add_flag("--races", options.launch.races,
                  "Also look for races in OpenMP kernels, on two or more threads");
  check->add_flag("--stop", options.stop, "Raise SIGTRAP at the first fault, for a debugger");
  CLI::Option* record =
      check->add_option("--record", options.record, "Keep a digest of the Views in this folder")
          ->excludes(no_fill);
  CLI::Option* against =
      check->add_option("--against", options.against, "Find the first difference from that record")
          ->excludes(no_fill, record);
  CLI::Option* tolerance =
      check->add_option("--tolerance", options.tolerance, "Compare sums, to a share such as 1e-9")
          ->needs(against);
  check->add_option("--noise", options.noise, "Let each element also differ by this amount")
      ->needs(tolerance);
  check->add_option("--every", options.every, "Look at the Views only at one launch in N");
  check->add_option("--from", options.from, "The first launch to look at");
  check->add_option("--to", options.to, "The last launch to look at");

  RunOptions& launch = options.launch;
  check->add_option("--sample", launch.sample, "Look at about one launch in N of each kernel")
      ->check(positive());
  check->add_option("--tools", launch.tools, "Tools to put first, such as kernel-filter");
  check->add_flag("--no-mpi", launch.no_mpi, "Do not check MPI's calls");
  check->add_option("-o,--output", launch.folder, "The folder for results (default: kp-results)");
  check->add_option("--kokkos", launch.kokkos, "The program's Kokkos release, as for kp run");
  check->add_option("command", launch.command, "The program and its arguments, after --");
  check->positionals_at_end();
}

int obey(int argc, char** argv) {
  CLI::App app("Profiles Kokkos programs, and explains the results.", "kp");
  app.set_version_flag("--version", "kp (Kokkos Tools) " KP_VERSION);
  app.footer(kExamples);
  app.require_subcommand(0, 1);
  RunOptions run;
  add_run(app, run);
  ReportOptions report;
  add_report(app, report);
  DiffOptions diff;
  add_diff(app, diff);
  ScaleOptions scale;
  add_scale(app, scale);
  WatchOptions watch;
  add_watch(app, watch);
  CheckOptions check;
  add_check(app, check);
  app.add_subcommand("list", "Show the installed tools and their settings");
  app.add_subcommand("completion", "Print a script that completes these commands in bash and zsh");
  app.add_subcommand("manual", "Print the man page, in roff");
  const auto is = [&](const char* name) { return app.got_subcommand(name); };

  // What follows `--` is the program's, and CLI11 would read words such as `[a,b]` as lists.
  char** const end = argv + argc;
  const std::string first = argc > 1 ? argv[1] : "";
  const bool has_program = first == "run" || first == "check";
  char** const dashes = has_program ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUse;
  }
  std::vector<std::string>& command = (is("check") ? check.launch : run).command;
  command.insert(command.end(), dashes + (dashes != end && command.empty() ? 1 : 0), end);

  if (is("scale")) return scale_command(scale);
  if (is("report")) return report_command(report);
  if (is("diff")) return diff_command(diff);
  if (is("watch")) return watch_command(watch);
  if (is("list")) return list_command();
  if (is("completion")) return completion_command(app);
  if (is("manual")) return manual_command(app);
  if (!command.empty()) return is("check") ? check_command(check) : run_command(run);
  std::cerr << (has_program ? "kp: no program was given; try `kp " + first + " -- ./app`\n"
                            : app.help());
  return kBadUse;
}

// Unwinding would not do: freeing a JSON document takes memory too.
[[noreturn]] void give_up_for_memory() {
  write_fully(STDERR_FILENO, "kp: there is not enough memory to read the profiles\n");
  _exit(kBadUse);
}

}  // namespace
}  // namespace kp

int main(int argc, char** argv) try {
  if (argc == 1 && std::string_view(argv[0]) == kp::kWitnessName) return kp::answer_as_witness();
  std::set_new_handler(kp::give_up_for_memory);
  return kp::obey(argc, argv);
} catch (const std::exception& error) {
  kp::complain(error.what());
  return kp::kBadUse;
}
