#include "launch/run_journal.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <map>

#include "render/units.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

using Event = JournalEntry::Event;

/// One that has ended may linger until its parent asks for it.
bool is_running(int process) {
  const std::string status = read_file(formatted("/proc/{}/stat", process), 4096).bytes;
  return !status.empty() && !starts_with(status.substr(status.rfind(')')), ") Z");
}

/// Empty if all went well.
std::string mishap_of(const RunJournal::Story& story, int status) {
  if (story.write_error != 0) return "could not write a file: " + error_text(story.write_error);
  if (story.has_left_as_daemon(status)) {
    return "forked and left by _exit, as daemon() does. The tools do not follow a fork: "
           "fork before Kokkos::initialize";
  }
  if (story.has_ended || story.has_profile) return {};
  if (story.is_running) return "is still running, and writes its profile when it ends";
  if (story.signal != 0) return formatted("got {}, and left no profile", signal_text(story.signal));
  return "was killed with no warning before its first checkpoint, and left no profile";
}

}  // namespace

RunJournal::RunJournal(const std::string& run)
    : descriptor_(memfd_create(run.c_str(), MFD_CLOEXEC)) {
  setenv(kJournalVariable, formatted("/proc/{}/fd/{}", getpid(), descriptor_).c_str(), 1);
}

RunJournal::~RunJournal() { close(descriptor_); }

std::vector<RunJournal::Story> RunJournal::stories(int status) const {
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
  // A launcher that fails does not wait for the ranks that it has killed.
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(status != 0 ? 1 : 0);
  for (Story& story : all) {
    while ((story.is_running = !story.has_ended && is_running(story.process.pid)) &&
           std::chrono::steady_clock::now() < deadline)
      usleep(10'000);
  }
  return all;
}

int signal_in(int status) {
  if (WIFSIGNALED(status)) return WTERMSIG(status);
  const int number = WEXITSTATUS(status) - 128;
  return number > 0 && number < SIGRTMIN ? number : 0;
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
