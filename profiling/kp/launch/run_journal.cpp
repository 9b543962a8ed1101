#include "launch/run_journal.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <map>

#include "formats/profile/profile_json.hpp"
#include "render/units.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/launcher.hpp"

namespace kp {
namespace {

using Event = JournalEntry::Event;

/// One that has ended may linger until its parent asks for it.
bool is_running(int process) {
  const std::vector<std::string> status = status_of(process);
  return !status.empty() && status[0] != "Z";
}

/// Empty if all went well.
std::string mishap_of(const Story& story, int status) {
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

/// The signal that a wait status tells of, also as shells pass it on; 0 for none.
int signal_in(int status) {
  if (WIFSIGNALED(status)) return WTERMSIG(status);
  const int number = WEXITSTATUS(status) - 128;
  return number > 0 && number < SIGRTMIN ? number : 0;
}

void store(const Profile& profile, const std::string& path, ResultFile& file) {
  if (const int error = replace_file(path, to_json(profile)); error != 0)
    fail("it cannot be stored as a profile: {}", error_text(error));
  if (!file.end_record.empty()) std::remove(file.end_record.c_str());
  file = read_heading(path);
}

void store_end_record(ResultFile& file) {
  const Profile profile = read_profile(file);
  if (file.path == file.end_record) {
    const std::string stem = file.path.substr(0, file.path.size() - kEndSuffix.size());
    return store(profile, stem + std::string(kProfileSuffix), file);
  }
  // A checkpoint is older than the raw totals, but has more detail.
  ResultFile earlier = file;
  earlier.end_record.clear();
  if (profile.ending == Occasion::abrupt && !read_profile(earlier).has_no_figures())
    std::rename(file.path.c_str(), (file.path + ".checkpoint").c_str());
  store(profile, std::string(file.path), file);
}

}  // namespace

int open_journal(const std::string& run) {
  const int descriptor = memfd_create(run.c_str(), MFD_CLOEXEC);
  setenv(kJournalVariable, formatted("/proc/{}/fd/{}", getpid(), descriptor).c_str(), 1);
  return descriptor;
}

std::vector<Story> read_journal(int descriptor, int status) {
  std::vector<Story> all;
  JournalEntry entry{};
  for (off_t at = 0; pread(descriptor, &entry, sizeof(entry), at) == sizeof(entry);
       at += sizeof(entry)) {
    entry.program.back() = '\0';
    if (entry.event == Event::started) all.push_back({entry});
    // A library of another build is a head of its own, so one process can have two open stories.
    const auto latest = std::find_if(all.rbegin(), all.rend(), [&](const Story& it) {
      return it.process.pid == entry.pid && it.process.rank == entry.rank &&
             !(it.has_ended && entry.event == Event::ended);
    });
    if (latest == all.rend()) continue;
    Story& story = *latest;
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

Problems store_final_profiles(RunFiles& run, std::vector<Story>& stories, int status) {
  Problems problems;
  // A launcher's status is that of one rank, and it kills the others.
  const int told = signal_in(status);
  const int signal = stories.size() == 1 || told == SIGKILL ? told : 0;
  const std::string host = Process::current().host;
  for (ProgramFiles& program : run.programs) {
    for (ResultFile& file : program.files) {
      const auto story = std::find_if(stories.begin(), stories.end(), [&](const auto& it) {
        return file.host == host && it.process.pid == file.pid && !it.has_ended;
      });
      const bool is_here = story != stories.end();
      if (!file.is_profile() || (is_here && story->is_running)) continue;
      try {
        if (!file.end_record.empty()) {
          store_end_record(file);
        } else if (is_here && file.ending == Occasion::checkpoint) {
          Profile profile = read_profile(file);
          const Cause cause = story->has_left_as_daemon(status) ? Cause::quick_exit : Cause::killed;
          const double time = profile.has_no_figures() ? 0 : profile.ranks[0].time;
          profile.add_end({profile.ranks[0].rank, cause, signal, 0, time});
          store(profile, std::string(file.path), file);
        }
        if (is_here) story->has_profile = true;
      } catch (const std::runtime_error& error) {
        problems.push_back(formatted("{}: {}", printable(file.path), error.what()));
      }
    }
  }
  return problems;
}

std::vector<std::string> mishaps_in(const std::vector<Story>& stories, int status) {
  std::map<std::pair<std::string, std::string>, std::vector<int>> ranks;
  for (const Story& story : stories) {
    if (std::string mishap = mishap_of(story, status); !mishap.empty())
      ranks[{story.process.program.data(), std::move(mishap)}].push_back(story.process.rank);
  }
  std::vector<std::string> sentences;
  for (auto& [what, of_ranks] : ranks) {
    std::sort(of_ranks.begin(), of_ranks.end());
    const std::string where = of_ranks[0] < 0 ? "" : " on " + ranks_named(of_ranks);
    sentences.push_back(formatted("{}{} {}.", in_quotes(what.first), where, what.second));
  }
  return sentences;
}

}  // namespace kp
