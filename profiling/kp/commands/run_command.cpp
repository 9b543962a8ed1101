#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "commands/commands.hpp"
#include "figures/ranking.hpp"
#include "inputs/examination.hpp"
#include "launch/child_process.hpp"
#include "launch/launched_run.hpp"
#include "launch/line_finder.hpp"
#include "launch/machine_limits.hpp"
#include "launch/other_nodes.hpp"
#include "launch/run_journal.hpp"
#include "launch/tool_choice.hpp"
#include "render/console.hpp"
#include "render/names.hpp"
#include "runtime/base/file.hpp"
#include "sections/report.hpp"
#include "support/source/source_places.hpp"

namespace kp {
namespace {

/// When no process on this node loaded the tools.
std::string why_nothing_was_heard(const RunOptions& options, int status, KokkosRelease release,
                                  const std::string& left_running) {
  if (const std::string binary = kokkos_without_libdl(options.command); !binary.empty())
    return formatted(
        "no profile was written: the Kokkos in {} cannot load tools, since it was built with "
        "Kokkos_ENABLE_LIBDL=OFF. Build it again with that option on.",
        in_quotes(binary));
  if (!left_running.empty())
    return formatted(
        "there is no profile yet: the command left {} running in the background. If that uses "
        "Kokkos, it writes one when it ends.",
        in_quotes(left_running));
  if (WIFSIGNALED(status) && WTERMSIG(status) != SIGABRT)
    return formatted(
        "no profile was written: {} ended the command before any process on this node had loaded "
        "the tools.",
        signal_text(WTERMSIG(status)));
  std::string text =
      "no profile was written, and Kokkos loaded no tool of ours on this node. That happens when\n";
  if (status != 0)
    text +=
        "  - the program failed on other nodes, or before Kokkos::initialize; its status says that "
        "it failed;\n";
  if (status != 0 && release != KokkosRelease::from_3_7) {
    text +=
        "  - a script sets KOKKOS_TOOLS_LIBS, and Kokkos aborts since the KOKKOS_PROFILE_LIBRARY "
        "that kp set for releases up to 3.6 then differs; `kp run --kokkos 4` leaves that one "
        "unset;\n";
  }
  if (release == KokkosRelease::unknown) text += "  - the program does not use Kokkos;\n";
  return text +
         "  - the program or its script picks its own tool, by KOKKOS_TOOLS_LIBS, "
         "--kokkos-tools-libs or in code;\n"
         "  - Kokkos was built with Kokkos_ENABLE_LIBDL=OFF, or the program is linked statically;\n"
         "  - the tools were built with a newer compiler than the program's C++ library;\n"
         "  - a launcher or container does not pass on the KOKKOS_* variables (then put `kp run` "
         "inside it).";
}

/// Of a run with many programs, the longest stand for all.
void summarise(const RunFiles& run, const LaunchedRun& own_run, Deadline deadline) {
  const std::string& folder = own_run.folder();
  constexpr std::size_t kMostSummaries = 5;
  Document out;
  Table programs{
      "The programs of this run", {{"time", Unit::time, true}, {"ranks", Unit::count}}, "program"};
  std::vector<std::pair<double, std::string>> summaries;  // Each after its time.
  for (const ProgramFiles& files : run.programs) {
    Problems problems;
    std::optional<Program> program = read_program(run, files, 0, problems, deadline);
    if (program && program->profile && !deadline.has_passed())
      set_limits(*program->profile, measure_limits(*program->profile));
    if (program) store_symbols(*program, files, problems);
    complain_of(problems);
    if (!program) continue;
    if (own_run.is_abridged() && program->profile && program->lacks_ranks())
      program->is_abridged = true;
    const std::size_t number = static_cast<std::size_t>(&files - run.programs.data()) + 1;
    Document own(Document::Medium::summary);
    if (run.programs.size() > 1)
      own.add(Text::title, formatted("==== Program {} of {}", number, run.programs.size()));
    show_report(own, *program, {});
    const Amount time = run_time_of(*program);
    summaries.emplace_back(time.value, terminal_text(own, STDERR_FILENO));
    programs.rows.push_back({{time, {static_cast<double>(program->rank_count)}},
                             formatted("{}. {}", number, joined(program->command, " "))});
  }
  if (summaries.size() > kMostSummaries) {
    sort_largest_first(summaries, [](const auto& it) { return it.first; });
    summaries.resize(3);
    programs.sort();
    programs.cut(20);
    out.add_whole(std::move(programs));
    out.add(Text::heading, "The three longest are summarised above; `--program N` picks one.");
  }
  out.add(Text::aside, "More, as text or with --html FILE as a page:");
  out.add(Text::command,
          shell_line({"kp", "report", starts_with(folder, "-") ? "./" + folder : folder}));
  std::string text;
  for (const auto& [time, summary] : summaries) text += '\n' + summary;
  if (!summaries.empty())
    write_to(stderr, text + (summaries.size() > 1 ? "\n" : "") + terminal_text(out, STDERR_FILENO));
}

void explain_deprecation(const std::vector<Story>& stories, KokkosRelease release) {
  const auto is_recent = [](const Story& story) { return story.kokkos_release >= 307; };
  if (release == KokkosRelease::from_3_7 || stories.empty() ||
      !std::all_of(stories.begin(), stories.end(), is_recent))
    return;
  complain(
      formatted("Kokkos's warning about KOKKOS_PROFILE_LIBRARY is kp's doing: the command did not "
                "show that no release up to 3.6 needs it. `kp run --kokkos {}` leaves it unset.",
                std::max(stories[0].kokkos_release / 100, 4)));
}

double seconds_for_summary(const RunOptions& options) {
  constexpr double kLongest = 1e6;
  std::string_view text = trimmed(options.summary_time);
  if (ends_with(text, "s")) text.remove_suffix(1);
  const std::optional<double> time = parse_number(trimmed(text));
  if (!time || !(*time >= 0))
    fail("--summary-time is {}, but it takes seconds, such as 30", in_quotes(options.summary_time));
  return std::min(*time, kLongest);
}

/// They go before those of the variable.
void pass_tags(const std::vector<std::string>& words) {
  if (words.empty()) return;
  Tags tags;
  for (const std::string& word : words) {
    const auto tag = parse_tag(word);
    if (!tag) fail("--tag is {}, but it takes NAME=VALUE, such as commit=abc123", in_quotes(word));
    if (const auto& [name, value] = *tags.insert(*tag).first; value != tag->second) {
      fail("--tag gives {} two values, {} and {}", in_quotes(name), in_quotes(value),
           in_quotes(tag->second));
    }
  }
  tags.merge(parse_tag_list(kTags.from_environment().value_or("")).value_or(Tags()));
  setenv(kTags.variable, tag_list_of(tags).c_str(), 1);
}

/// On rank 0, once the command has ended with `status`.
void tell_results(LaunchedRun& own, int journal, const RunOptions& options, KokkosRelease release,
                  int status, const std::string& left_running) {
  std::vector<Story> stories = read_journal(journal, status);
  explain_deprecation(stories, release);
  const Deadline deadline(seconds_for_summary(options));
  std::optional<RunFiles> run = own.await(Deadline(0.6 * seconds_for_summary(options)));
  if (run) complain_of(store_final_profiles(*run, stories, status));
  const std::vector<std::string> mishaps = mishaps_in(stories, status);
  for (const std::string& mishap : mishaps) complain(mishap);
  if (run) {
    if (!own.is_abridged()) explain_unheard_ranks(*run, stories, options.command);
    summarise(*run, own, deadline);
  } else if (stories.empty()) {
    complain(why_nothing_was_heard(options, status, release, left_running));
  } else if (mishaps.empty()) {
    complain(
        "the tools ran, but wrote no profile here; unless they have said why, the program or its "
        "script must have changed their settings.");
  }
}

/// Returns the command's wait status, which matters more than the summary.
int run_and_summarise(const RunOptions& options) {
  seconds_for_summary(options);  // A bad one is refused before the program starts.
  const Process process = Process::current();
  const bool summarises = process.rank.value_or(0) == 0;
  const KokkosFound kokkos = kokkos_of(options);
  const KokkosRelease release = kokkos.release;
  if (summarises) warn_of_variables();
  choose_tools(options, release);
  pass_tags(options.tags);
  LaunchedRun own(options, process);
  const int journal = open_journal(own.name());
  setenv(kLinesInKp.variable, joined(kokkos.programs, ":").c_str(), 1);
  std::optional<LineFinder> finder;
  if (summarises && !kokkos.programs.empty()) finder.emplace(own.folder(), own.name());
  const int status = run_child(reaching_every_node(options.command));
  finder.reset();
  if (!summarises) return status;
  const std::string left_running = process_left_running();
  const int failure =
      run_apart([&] { tell_results(own, journal, options, release, status, left_running); });
  if (failure != 0) {
    complain(
        formatted("the summary was {}; the files are in {}",
                  WIFSIGNALED(failure) ? "ended by " + signal_text(WTERMSIG(failure)) : "not made",
                  in_quotes(own.folder())));
  }
  return status;
}

}  // namespace

int run_command(const RunOptions& options) { return end_like(run_and_summarise(options)); }

}  // namespace kp
