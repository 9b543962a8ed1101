#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "commands/commands.hpp"
#include "formats/check/record.hpp"
#include "formats/check/settings.hpp"
#include "inputs/check_results.hpp"
#include "inputs/problems.hpp"
#include "launch/child_process.hpp"
#include "launch/launched_run.hpp"
#include "launch/other_nodes.hpp"
#include "launch/tool_choice.hpp"
#include "render/console.hpp"
#include "render/names.hpp"
#include "render/units.hpp"
#include "runtime/base/file.hpp"
#include "sections/check.hpp"

namespace kp {
namespace {

void pass_option(const char* flag, const Setting& setting, const std::string& value) {
  if (value.empty()) return;
  require_accepted(flag, setting, value);
  setenv(setting.variable, value.c_str(), 1);
}

/// The last slash keeps blanks that end the name.
std::string whole_path(const std::string& folder) {
  return folder.empty() ? "" : (std::filesystem::absolute(folder) / "").string();
}

/// `1%` is 0.01.
std::string as_share(const std::string& text) {
  const std::optional<double> percent =
      ends_with(text, "%") ? parse_number(trimmed(text.substr(0, text.size() - 1))) : std::nullopt;
  return percent ? formatted("{}", *percent / 100) : text;
}

void pass_options(const CheckOptions& options) {
  pass_option("--exclude", check::kExcluded, joined(options.excluded, ";"));
  pass_option("--allow-infinity", check::kMayBeInfinite, joined(options.may_be_infinite, ";"));
  pass_option("--type", check::kTypes, joined(options.types, ";"));
  pass_option("--every", check::kEveryLaunch, options.every);
  pass_option("--from", check::kFirstLaunch, options.from);
  pass_option("--to", check::kLastLaunch, options.to);
  pass_option("--record", check::kRecord, whole_path(options.record));
  pass_option("--against", check::kAgainst, whole_path(options.against));
  pass_option("--tolerance", check::kTolerance, as_share(options.tolerance));
  pass_option("--noise", check::kNoise, options.noise);
  pass_option("--no-fill", check::kFill, options.no_fill ? "off" : "");
  pass_option("--no-guards", check::kGuards, options.launch.no_guards ? "off" : "");
  pass_option("--races", check::kRaces, options.launch.races ? "on" : "");
  pass_option("--stop", check::kStop, options.stop ? "on" : "");
  setenv(check::kOwnReport.variable, "off", 1);
  if (!options.to.empty() &&
      parse_number(trimmed(options.to)) < parse_number(trimmed(options.from)))
    fail("--to is before --from, so nothing would be checked");
}

check::RecordHeader open_record(const std::string& folder, int rank) {
  const std::string path = check::record_path(folder, rank);
  try {
    return check::RecordReader(path).header();
  } catch (const std::runtime_error& error) {
    fail("cannot use the record {}: {}", printable(path), error.what());
  }
}

/// Before the run, which may be long. Where each rank has its own `kp`, each tests its own part.
void test_record(const std::string& folder, const Process& process) {
  if (std::filesystem::is_regular_file(folder)) {
    fail("cannot use the record {}: it is a file; name the folder that --record made",
         printable(folder));
  }
  const check::RecordHeader first = open_record(folder, 0);
  const int own = process.rank.value_or(0);
  const int end = process.is_one_of_many() ? std::min(own + 1, first.rank_count) : first.rank_count;
  for (int rank = std::max(own, 1); rank < end; ++rank) {
    const check::RecordHeader header = open_record(folder, rank);
    if (header.launch == first.launch && header.rank == rank) continue;
    fail("cannot use the record {}: it is of another run or rank than its name says",
         printable(check::record_path(folder, rank)));
  }
}

/// This command without what made it coarse, for the given launches.
std::vector<std::string> narrower(const CheckOptions& options, check::Launches launches) {
  std::vector<std::string> words{"kp",     "check",
                                 "--from", std::to_string(launches.first),
                                 "--to",   std::to_string(launches.last)};
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (starts_with(value, "-")) {
        words.push_back(formatted("{}={}", flag, value));
      } else if (!value.empty()) {
        words.insert(words.end(), {flag, value});
      }
    }
  };
  add("--exclude", options.excluded);
  add("--allow-infinity", options.may_be_infinite);
  add("--type", options.types);
  add("--against", {options.against});
  add("--tolerance", {options.tolerance});
  add("--noise", {options.noise});
  add("--kokkos", {options.launch.kokkos});
  add("-o", {options.launch.folder});
  if (options.launch.races) words.emplace_back("--races");
  if (options.no_fill) words.emplace_back("--no-fill");
  if (options.launch.no_guards) words.emplace_back("--no-guards");
  if (options.launch.no_mpi) words.emplace_back("--no-mpi");
  words.emplace_back("--");
  words.insert(words.end(), options.launch.command.begin(), options.launch.command.end());
  return words;
}

void show_narrowing(Document& out, const CheckSummary& summary, const CheckOptions& options) {
  if (summary.faults.empty() || !summary.faults[0].earliest.suspects) return;
  const check::Fault& fault = summary.faults[0].earliest;
  const check::Launches launches = *fault.suspects;
  out.add(Text::heading,
          formatted("To name the culprit, check those launches one by one{}:",
                    Process::current().is_one_of_many() ? ", under the same launcher" : ""));
  out.add(Text::command, shell_line(narrower(options, launches)));
  if (fault.check != "difference" && fault.check != "sequence") return;
  out.add(Text::paragraph,
          formatted("If the record is coarse too, first make it again with --from {} --to {}.",
                    launches.first, launches.last));
}

std::string failure_of(int status, const CheckOptions& options, const CheckSummary& summary) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const bool has_faults = !summary.faults.empty();
  if (has_faults && options.stop) return "The program was stopped there, as --stop asks.";
  std::string text = signal != 0
                         ? formatted("The program was ended by {}.", signal_text(signal))
                         : formatted("The program failed with status {}.", WEXITSTATUS(status));
  if (has_faults || signal == SIGINT || signal == SIGTERM) return text;
  if (signal == SIGKILL) return text + " A batch system does that when memory or time runs out.";
  return text + (summary.has_filled_integers
                     ? " If it does so only under kp check, try --no-fill: it may use an integer "
                       "of a View that it never wrote."
                     : " What it printed above may say why.");
}

void show_check(const CheckSummary& summary, const CheckOptions& options, int status) {
  for (const std::string& problem : summary.problems) complain(problem);
  Document out;
  show_verdict(out, summary, status != 0);
  if (status != 0) out.add(Text::paragraph, failure_of(status, options, summary));
  if (!options.record.empty() && summary.is_complete())
    out.add(Text::paragraph, formatted("The record is in {}.", in_quotes(options.record)));
  show_narrowing(out, summary, options);
  if (summary.uses_cuda) {
    out.add(Text::paragraph,
            "On the GPU, stray reads, writes far from a View and use after free need this:");
    out.add(Text::command, "compute-sanitizer --tool memcheck --target-processes all " +
                               shell_line(options.launch.command));
  }
  show_coverage(out, summary);
  write_to(stderr, '\n' + terminal_text(out, STDERR_FILENO));
}

std::string why_there_is_no_result(const std::string& folder, int status) {
  const std::string probe = formatted("{}/.kp-probe-{}", folder, getpid());
  const int error = replace_file(probe, std::string(1024, ' '));
  std::remove(probe.c_str());
  if (error != 0) {
    return formatted(
        "there is no summary, since nothing can be written to {}: {}. Each process has printed "
        "what it found above; -o names another folder.",
        printable(folder), error_text(error));
  }
  return formatted(
      "nothing was checked, since no process loaded the tools{}. `kp run` with the same command "
      "lists what may cause that.",
      status != 0 ? ", and the command failed" : "");
}

}  // namespace

int check_command(const CheckOptions& options) {
  const Process process = Process::current();
  const bool summarises = process.rank.value_or(0) == 0;
  if (summarises) warn_of_variables();
  pass_options(options);
  if (!options.against.empty()) test_record(options.against, process);
  if (!options.record.empty()) make_writable_folder(options.record);
  choose_checks(options.launch, kokkos_of(options.launch).release);

  const LaunchedRun own(options.launch, process);
  const int status = run_child(reaching_every_node(options.launch.command));
  if (!summarises && status != 0) mark_as_cut(own.folder(), own.name());
  leave_time_for_rank_zero(status);
  // A launcher ends all ranks when one fails, so a fault alone is for rank 0 to tell.
  if (!summarises && status == 0) return 0;
  const std::vector<check::Result> results = await_check_results(
      own.folder(), own.name(), summarises && process.is_one_of_many(), status != 0);
  const CheckSummary summary = summarise_checks(results);
  if (summarises && results.empty()) {
    complain(why_there_is_no_result(own.folder(), status));
  } else if (summarises) {
    show_check(summary, options, status);
  }
  if (!summary.faults.empty()) return kRegressionOrFault;
  return status == 0 && !results.empty() && summary.is_complete() ? 0 : kBadUse;
}

}  // namespace kp
