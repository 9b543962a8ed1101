#include "inputs/program.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "inputs/progress_bar.hpp"
#include "profile/profile_json.hpp"

namespace kp {
namespace {

using FilePointers = std::vector<const ResultFile*>;

std::string problem_with(const ResultFile& file, const std::runtime_error& error) {
  return formatted("{}: {}", printable(file.path), error.what());
}

// Parsing is nearly all of the work, so small files are parsed side by side. They merge in order,
// which keeps the result the same from one report to the next.
std::optional<Profile> merge_profiles(const FilePointers& files, Problems& problems) {
  constexpr std::uintmax_t kSmallFile = 4U << 20U;
  const std::size_t most_at_once = std::clamp(2 * std::thread::hardware_concurrency(), 2U, 8U);
  std::optional<Profile> merged;
  ProgressBar progress(files.size());
  std::deque<std::future<Profile>> parsing;
  for (std::size_t next = 0, done = 0; done < files.size(); ++done, parsing.pop_front()) {
    for (; next < files.size() && parsing.size() < most_at_once; ++next) {
      const bool is_small = files.size() > 1 && files[next]->bytes <= kSmallFile;
      const auto when =
          std::launch::deferred | (is_small ? std::launch::async : std::launch::deferred);
      parsing.push_back(std::async(when, [&path = files[next]->path] {
        return profile_from_json(read_file_or_throw(path, kLargestProfile));
      }));
    }
    progress.step();
    try {
      Profile profile = parsing.front().get();
      if (merged) {
        merged->merge(profile);
      } else {
        merged = std::move(profile);
      }
    } catch (const std::runtime_error& error) {
      problems.push_back(problem_with(*files[done], error));
    }
  }
  if (merged) {
    std::stable_sort(merged->ranks.begin(), merged->ranks.end(),
                     [](const RankProfile& a, const RankProfile& b) { return a.rank < b.rank; });
  }
  return merged;
}

std::vector<FlightRecord> read_flight_records(const FilePointers& files, std::size_t whole,
                                              Problems& problems) {
  std::vector<FlightRecord> records;
  ProgressBar progress(files.size());
  for (const ResultFile* file : files) {
    progress.step();
    try {
      FlightRecord record = read_flight_record(read_file_or_throw(file->path, 64U << 20U));
      if (records.size() >= whole) {
        record.events = std::vector<FlightRecord::Event>();
        record.spaces.clear();
      }
      records.push_back(std::move(record));
    } catch (const std::runtime_error& error) {
      problems.push_back(problem_with(*file, error));
    }
  }
  return records;
}

}  // namespace

std::optional<Program> read_program(const RunFiles& run, const ProgramFiles& files,
                                    std::size_t whole_flight_records, Problems& problems) {
  FilePointers sorted;
  for (const ResultFile& file : files.files) sorted.push_back(&file);
  std::stable_sort(sorted.begin(), sorted.end(), [](const ResultFile* a, const ResultFile* b) {
    return std::tie(a->is_flight_record, a->ranks[0]) < std::tie(b->is_flight_record, b->ranks[0]);
  });
  const auto flights = std::find_if(sorted.begin(), sorted.end(),
                                    [](const ResultFile* file) { return file->is_flight_record; });
  Program program;
  program.run = run.name;
  program.command = sorted[0]->command;
  program.name = files.name();
  for (const ResultFile* file : sorted)
    program.rank_count = std::max(program.rank_count, file->rank_count);
  program.is_guessed = files.is_guessed && sorted.size() > 1;
  program.ranks_elsewhere = files.ranks_elsewhere;
  program.profile = merge_profiles({sorted.begin(), flights}, problems);
  program.flight_records =
      read_flight_records({flights, sorted.end()}, whole_flight_records, problems);
  if (!program.profile && program.flight_records.empty()) return std::nullopt;
  return program;
}

}  // namespace kp
