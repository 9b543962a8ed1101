#include "launch/final_profiles.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "formats/profile/profile_json.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

void store(const Profile& profile, const std::string& path, ResultFile& file) {
  if (const int error = replace_file(path, to_json(profile)); error != 0)
    throw std::runtime_error("it cannot be stored as a profile: " + error_text(error));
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

void mark_as_last(ResultFile& file, Cause cause, int signal) {
  Profile profile = read_profile(file);
  const double time = profile.has_no_figures() ? 0 : profile.ranks[0].time;
  profile.add_end({profile.ranks[0].rank, cause, signal, 0, time});
  store(profile, std::string(file.path), file);
}

}  // namespace

void store_final_profiles(RunFiles& run, std::vector<RunJournal::Story>& stories, int status,
                          Problems& problems) {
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
          mark_as_last(file, story->has_left_as_daemon(status) ? Cause::quick_exit : Cause::killed,
                       signal);
        }
        if (is_here) story->has_profile = true;
      } catch (const std::runtime_error& error) {
        problems.push_back(formatted("{}: {}", printable(file.path), error.what()));
      }
    }
  }
}

}  // namespace kp
