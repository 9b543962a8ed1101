#include "inputs/result_files.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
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

EndRecordContent end_record_in(const std::string& path) {
  return read_end_record(read_file_or_throw(path, kLargestProfile));
}

void describe_profile(Profile heading, ResultFile& file) {
  file.identity = std::move(heading.identity);
  file.command = std::move(heading.command);
  file.pid = heading.pid;
  file.started = heading.started;
  file.rank_count = heading.rank_count;
  for (const RankProfile& rank : heading.ranks) {
    file.ranks.push_back(rank.rank);
    file.duration = std::max(file.duration, rank.time);
  }
  file.host = heading.ranks[0].host;
  file.ending = heading.ending;
}

void describe_flight_record(std::istream& in, ResultFile& file) {
  const FlightRecord heading = read_flight_heading(in);
  file.type = ResultFile::Type::flight_record;
  file.identity = heading.identity;
  if (!file.identity.program.empty()) file.command = {file.identity.program};
  file.pid = heading.pid;
  file.started = heading.started;
  file.rank_count = heading.rank_count;
  file.ranks = {heading.rank};
  file.host = heading.host;
}

void describe_position(ResultFile& file) {
  const Position& position =
      file.position.emplace(position_from_json(read_file_or_throw(file.path, kLargestPosition)));
  file.type = ResultFile::Type::position;
  file.identity = position.identity;
  file.command = position.command;
  file.pid = position.pid;
  file.started = position.started;
  file.rank_count = position.rank_count;
  file.ranks = {position.rank};
  file.host = position.host;
  file.duration = position.written - position.started;
}

}  // namespace

ResultFile read_heading(const std::string& path) {
  ResultFile file;
  file.path = path;
  if (ends_with(path, kPositionSuffix)) {
    describe_position(file);
    return file;
  }
  if (ends_with(path, kEndSuffix)) {
    describe_profile(end_record_in(path).profile, file);
    file.end_record = path;
    return file;
  }
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error(error_text(errno));
  if (ends_with(path, flight::kSuffix)) {
    describe_flight_record(in, file);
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

Profile read_profile(const ResultFile& file) {
  std::optional<EndRecordContent> record;
  if (!file.end_record.empty()) record = end_record_in(file.end_record);
  // The process may have been killed between writing its profile and removing the record.
  const bool is_news = record && file.ending != Occasion::abrupt;
  if (file.path == file.end_record || (is_news && record->has_totals))
    return std::move(record->profile);
  Profile profile = upgraded_profile(read_file_or_throw(file.path, kLargestProfile));
  if (is_news) add_late_end(profile, record->profile);
  return profile;
}

void join_end_records(std::vector<ResultFile>& files) {
  std::map<std::pair<int, double>, ResultFile*> records;
  for (ResultFile& file : files) {
    if (file.path == file.end_record) records[{file.pid, file.started}] = &file;
  }
  for (ResultFile& file : files) {
    const auto record = records.find({file.pid, file.started});
    if (record == records.end() || !file.is_profile() || !file.end_record.empty()) continue;
    file.end_record = std::exchange(record->second->path, {});
    records.erase(record);
  }
  files.erase(std::remove_if(files.begin(), files.end(),
                             [](const ResultFile& it) { return it.path.empty(); }),
              files.end());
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

std::vector<std::string> files_in(const std::string& folder, std::string_view suffix) {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    // Archives made on a Mac add a hidden twin of each file.
    const std::string name = entry.path().filename();
    if (ends_with(name, suffix) && !starts_with(name, "._")) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> results_in(const std::string& folder) {
  std::vector<std::string> files = files_in(folder, "");
  const auto is_other = [](const std::string& file) {
    return !ends_with(file, kProfileSuffix) && !ends_with(file, flight::kSuffix) &&
           !ends_with(file, kPositionSuffix) && !ends_with(file, kEndSuffix);
  };
  files.erase(std::remove_if(files.begin(), files.end(), is_other), files.end());
  return files;
}

bool is_folder(const std::string& path) {
  std::error_code counts_as_no;
  return fs::is_directory(path, counts_as_no);
}

}  // namespace kp
