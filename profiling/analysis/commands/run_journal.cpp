#include "commands/run_journal.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include "model/units.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

using Event = JournalEntry::Event;

constexpr std::string_view kRemedy =
    "KOKKOS_TOOLS_CHECKPOINT=SECONDS or `--tools flight-recorder` keeps something of such a run";

/// Empty if all went well.
std::string mishap_of(const RunJournal::Story& story, int status) {
  if (story.write_error != 0) return "could not write a file: " + error_text(story.write_error);
  if (story.has_ended) return {};
  if (story.signal != 0)
    return formatted("got {}, and left no profile. {}", signal_text(story.signal), kRemedy);
  if (kill(story.process.pid, 0) == 0)
    return "is still running, and writes its profile when it ends";
  if (story.has_forked && status == 0) {
    return "forked and left by _exit or exec, as daemon() does. The tools do not follow a fork: "
           "fork before Kokkos::initialize";
  }
  const bool shell_tells =
      WIFEXITED(status) && WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 128 + SIGRTMIN;
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status)
                     : shell_tells       ? WEXITSTATUS(status) - 128
                                         : 0;
  return formatted(
      "loaded the tools, but {}. {}",
      signal != 0 ? formatted("was ended before they could report; the command's status says {}",
                              signal_text(signal))
                  : "ended before they could report: by SIGKILL, as when memory runs out, or by "
                    "_exit or exec",
      kRemedy);
}

}  // namespace

RunJournal::RunJournal(const std::string& run)
    : descriptor_(memfd_create(run.c_str(), MFD_CLOEXEC)) {
  setenv(kJournalVariable, formatted("/proc/{}/fd/{}", getpid(), descriptor_).c_str(), 1);
}

RunJournal::~RunJournal() { close(descriptor_); }

std::vector<RunJournal::Story> RunJournal::stories() const {
  std::vector<Story> all;
  std::map<std::pair<int, int>, std::size_t> latest;
  JournalEntry entry{};
  for (off_t at = 0; pread(descriptor_, &entry, sizeof(entry), at) == sizeof(entry);
       at += sizeof(entry)) {
    entry.program.back() = '\0';
    const auto [place, is_new] = latest.try_emplace({entry.pid, entry.rank}, all.size());
    if (is_new || entry.event == Event::started) {
      place->second = all.size();
      all.push_back({entry});
    }
    Story& story = all[place->second];
    if (entry.event == Event::kokkos_release) story.kokkos_release = entry.value;
    if (entry.event == Event::signalled) story.signal = entry.value;
    if (entry.event == Event::unwritten) story.write_error = entry.value;
    story.has_forked = story.has_forked || entry.event == Event::forked;
    story.has_ended = story.has_ended || entry.event == Event::ended;
  }
  return all;
}

std::vector<std::string> mishaps_in(const std::vector<RunJournal::Story>& stories, int status) {
  std::map<std::pair<std::string, std::string>, std::vector<int>> ranks;
  for (const RunJournal::Story& story : stories) {
    if (std::string mishap = mishap_of(story, status); !mishap.empty())
      ranks[{story.process.program.data(), std::move(mishap)}].push_back(story.process.rank);
  }
  std::vector<std::string> sentences;
  for (auto& [what, of_ranks] : ranks) {
    std::sort(of_ranks.begin(), of_ranks.end());
    const std::string where =
        of_ranks[0] < 0
            ? ""
            : formatted(" on rank{} {}", of_ranks.size() > 1 ? "s" : "", ranks_text(of_ranks));
    sentences.push_back(formatted("{}{} {}.", in_quotes(what.first), where, what.second));
  }
  return sentences;
}

}  // namespace kp
