#include "inputs/result_files.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <type_traits>
#include <utility>

#include "formats/profile/profile_json.hpp"
#include "inputs/end_record.hpp"
#include "inputs/flight_record.hpp"
#include "inputs/problems.hpp"
#include "inputs/upgrade.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWhatIsRead =
    "kp reads profiles (.kp.json) and flight records (.kp_flight)";

/// What to do with a file of the other tools, or a packed one.
std::string_view advice_on(std::string_view path) {
  for (const char* packed : {".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".tar"}) {
    if (ends_with(path, packed)) return "unpack it first";
  }
  if (ends_with(path, ".dat")) return "kp_reader reads the timer's files";
  if (ends_with(path, ".json") || ends_with(path, ".pftrace")) return "a trace opens in Perfetto";
  return {};
}

/// What the headings of all types of file have in common.
template <class Heading>
void describe(const Heading& heading, ResultFile& file) {
  file.identity = heading.identity;
  file.pid = heading.pid;
  file.started = heading.started;
  file.rank_count = heading.rank_count;
  if constexpr (!std::is_same_v<Heading, Profile>) {
    file.ranks = {heading.rank};
    file.host = heading.host;
  }
}

void describe_profile(const Profile& heading, ResultFile& file) {
  describe(heading, file);
  file.command = heading.command;
  for (const RankProfile& rank : heading.ranks) {
    file.ranks.push_back(rank.rank);
    file.duration = std::max(file.duration, rank.time);
  }
  file.host = heading.ranks[0].host;
  file.ending = heading.ending;
}

}  // namespace

ResultFile read_heading(const std::string& path) {
  ResultFile file;
  file.path = path;
  if (ends_with(path, kPositionSuffix)) {
    file.type = ResultFile::Type::position;
    file.position = position_from_json(read_file_or_throw(path, kLargestPosition));
    describe(*file.position, file);
    file.command = file.position->command;
    file.duration = file.position->written - file.started;
    return file;
  }
  if (ends_with(path, kEndSuffix)) {
    describe_profile(read_end_record(read_file_or_throw(path, kLargestProfile)).profile, file);
    file.end_record = path;
    return file;
  }
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error(error_text(errno));
  if (ends_with(path, flight::kSuffix)) {
    file.type = ResultFile::Type::flight_record;
    describe(read_flight_heading(in), file);
    if (!file.identity.program.empty()) file.command = {file.identity.program};
    return file;
  }
  try {
    std::error_code counts_as_empty;
    file.bytes = fs::is_regular_file(path) ? fs::file_size(path, counts_as_empty) : 0;
    if (file.bytes > kLargestProfile) {
      fail("it is larger than the limit of {} MiB", kLargestProfile >> 20U);
    }
    describe_profile(profile_heading_from_json(in), file);
  } catch (const std::runtime_error& error) {
    if (ends_with(path, kProfileSuffix)) throw;
    const std::string_view advice = advice_on(path);
    fail("{}; {}{}{}", error.what(), kWhatIsRead, advice.empty() ? "" : "; ", advice);
  }
  return file;
}

Profile read_profile(const ResultFile& file, const Code* known) {
  std::optional<EndRecordContent> record;
  if (!file.end_record.empty())
    record = read_end_record(read_file_or_throw(file.end_record, kLargestProfile));
  // The process may have been killed between writing its profile and removing the record.
  const bool is_news = record && file.ending != Occasion::abrupt;
  if (file.path == file.end_record || (is_news && record->has_totals))
    return std::move(record->profile);
  Profile profile = upgraded_profile(read_file_or_throw(file.path, kLargestProfile), known);
  if (!is_news) return profile;
  End end = record->profile.ends[0];
  const std::vector<StackId> stacks = profile.code.code.merge(record->profile.code.code);
  if (end.stack) end.stack = stacks[*end.stack];
  // What followed an earlier end, such as an exit, is the later news.
  if (profile.ranks.size() == 1) profile.ends.clear();
  profile.ends.push_back(std::move(end));
  return profile;
}

std::vector<ResultFile> find_results(const std::vector<std::string>& paths, Problems& problems) {
  std::vector<ResultFile> files;
  std::set<fs::path> seen;
  const auto add = [&](const std::string& path, std::optional<std::size_t> folder) {
    std::error_code error;
    const fs::path identity = fs::canonical(path, error);
    if (!error && !seen.insert(identity).second) return;
    try {
      files.push_back(read_heading(path));
      files.back().folder = folder;
    } catch (const std::runtime_error& failure) {
      problems.push_back(formatted("{}: {}", printable(path), failure.what()));
    }
  };
  for (const std::string& path : paths) {
    if (!is_folder(path)) add(path, std::nullopt);
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!is_folder(paths[i])) continue;
    try {
      const std::vector<std::string> found = results_in(paths[i]);
      if (found.empty())
        problems.push_back(
            formatted("{}: it holds no {} file", printable(paths[i]), kProfileSuffix));
      for (const std::string& path : found) add(path, i);
    } catch (const fs::filesystem_error& failure) {
      problems.push_back(formatted("{}: {}", printable(paths[i]), failure.code().message()));
    }
  }
  return files;
}

std::vector<std::string> files_in(const std::string& folder,
                                  std::initializer_list<std::string_view> suffixes) {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    // Archives made on a Mac add a hidden twin of each file.
    const std::string name = entry.path().filename();
    for (const std::string_view suffix : suffixes) {
      if (ends_with(name, suffix) && !starts_with(name, "._")) files.push_back(entry.path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> results_in(const std::string& folder) {
  return files_in(folder, {kProfileSuffix, flight::kSuffix, kPositionSuffix, kEndSuffix});
}

bool is_folder(const std::string& path) {
  std::error_code counts_as_no;
  return fs::is_directory(path, counts_as_no);
}

}  // namespace kp
