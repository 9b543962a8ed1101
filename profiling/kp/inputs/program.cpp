#include "inputs/program.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <future>

#include "formats/profile/profile_json.hpp"
#include "inputs/examination.hpp"
#include "inputs/progress_bar.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "support/source/resolver.hpp"

namespace kp {
namespace {

using FilePointers = std::vector<const ResultFile*>;

using Type = ResultFile::Type;

FilePointers by_rank(const ProgramFiles& files, Type type) {
  FilePointers chosen;
  for (const ResultFile& file : files.files) {
    if (file.type == type) chosen.push_back(&file);
  }
  std::stable_sort(chosen.begin(), chosen.end(), [](const ResultFile* a, const ResultFile* b) {
    return a->ranks[0] < b->ranks[0];
  });
  return chosen;
}

std::string problem_with(const ResultFile& file, const std::runtime_error& error) {
  return formatted("{}: {}", printable(file.path), error.what());
}

/// For when not all may be read: the first rank, the slowest and those that ended badly come first.
FilePointers by_interest(FilePointers files) {
  if (files.size() <= kAlwaysRead) return files;
  files = evenly_ordered(files);
  const ResultFile* slowest = *std::max_element(
      files.begin(), files.end(), [](auto* a, auto* b) { return a->duration < b->duration; });
  std::stable_partition(files.begin() + 1, files.end(), [&](const ResultFile* it) {
    return it == slowest || it->ending == Occasion::abrupt || it->ending == Occasion::exit;
  });
  return files;
}

// Parsing is nearly all of the work, so small files are parsed side by side. They merge in order,
// which keeps the result the same from one report to the next.
// Those that the deadline leaves unread are taken out of `files`.
std::optional<Profile> merge_profiles(FilePointers& files, Problems& problems, Deadline deadline) {
  constexpr std::uintmax_t kSmallFile = 4U << 20U;
  const std::size_t most_at_once = std::clamp(2 * std::thread::hardware_concurrency(), 2U, 8U);
  std::optional<Profile> merged;
  std::optional<Profile> without_figures;
  std::shared_ptr<const Code> known;  // A copy, since the merged one grows meanwhile.
  ProgressBar progress(files.size());
  std::deque<std::future<Profile>> parsing;
  for (std::size_t next = 0, done = 0; done < files.size(); ++done, parsing.pop_front()) {
    if (next >= kAlwaysRead && deadline.has_passed()) files.resize(next);
    for (; next < files.size() && parsing.size() < most_at_once; ++next) {
      const bool is_small = files.size() > 1 && files[next]->bytes <= kSmallFile;
      const auto when =
          std::launch::deferred | (is_small ? std::launch::async : std::launch::deferred);
      parsing.push_back(std::async(
          when, [file = files[next], known] { return read_profile(*file, known.get()); }));
    }
    progress.step();
    try {
      Profile profile = parsing.front().get();
      if (profile.has_no_figures()) {
        without_figures = std::move(profile);  // As a rank with no time, it would spoil the means.
      } else if (merged) {
        merged->merge(profile);
      } else {
        merged = std::move(profile);
        if (next < files.size()) known = std::make_shared<const Code>(merged->code.code);
      }
    } catch (const std::runtime_error& error) {
      problems.push_back(problem_with(*files[done], error));
    }
  }
  if (!merged) return without_figures;
  if (without_figures)
    merged->ends.insert(merged->ends.end(), without_figures->ends.begin(),
                        without_figures->ends.end());
  std::stable_sort(merged->ranks.begin(), merged->ranks.end(),
                   [](const RankProfile& a, const RankProfile& b) { return a.rank < b.rank; });
  return merged;
}

/// Gives one rank's profile what has been worked out for all. False if nothing is new to it.
bool learn_from(const Profile& merged, Profile& own) {
  Code& code = own.code.code;
  const auto count_explained = [&] { return code.addresses().size() - code.count_unexplained(); };
  const std::size_t known = count_explained();
  if (code.count_unexplained() > 0) code.learn_from(merged.code.code);
  const bool lacks_limits = own.host.limits.empty() && !merged.host.limits.empty();
  if (lacks_limits) own.host.limits = merged.host.limits;
  return examine(own) || lacks_limits || count_explained() > known;
}

std::vector<FlightRecord> read_flight_records(const FilePointers& files, std::size_t whole,
                                              Problems& problems, Deadline deadline) {
  std::vector<FlightRecord> records;
  ProgressBar progress(files.size());
  for (const ResultFile* file : files) {
    if (records.size() >= kAlwaysRead && deadline.has_passed()) break;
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

Program read_positions(const RunFiles& run, const ProgramFiles& files) {
  Program program;
  program.run = run.name;
  program.folder = std::filesystem::path(files.files.front().path).parent_path().string();
  program.name = files.name();
  for (const auto type : {Type::profile, Type::position, Type::flight_record}) {
    for (const ResultFile* file : by_rank(files, type)) {
      if (program.command.empty()) program.command = file->command;
      program.rank_count = std::max(program.rank_count, file->rank_count);
      if (file->position) program.positions.push_back(*file->position);
      if (file->is_profile() && !is_partial(file->ending))
        program.finished_ranks.insert(program.finished_ranks.end(), file->ranks.begin(),
                                      file->ranks.end());
    }
  }
  std::sort(program.finished_ranks.begin(), program.finished_ranks.end());
  const auto is_another_rank = [&](const ResultFile& file) {
    return file.ranks != files.files[0].ranks;
  };
  program.is_guessed =
      files.is_guessed && std::any_of(files.files.begin(), files.files.end(), is_another_rank);
  program.ranks_elsewhere = files.ranks_elsewhere;
  return program;
}

std::optional<Program> read_program(const RunFiles& run, const ProgramFiles& files,
                                    std::size_t whole_flight_records, Problems& problems,
                                    Deadline deadline) {
  Program program = read_positions(run, files);
  FilePointers profiles = by_rank(files, Type::profile);
  const std::size_t all = profiles.size();
  if (deadline.is_set()) profiles = by_interest(std::move(profiles));
  program.profile = merge_profiles(profiles, problems, deadline);
  program.is_abridged = profiles.size() < all;
  if (program.profile) {
    resolve(program.profile->code.code);
    examine(*program.profile);
  }
  program.flight_records = read_flight_records(by_rank(files, Type::flight_record),
                                               whole_flight_records, problems, deadline);
  if (!program.profile && program.flight_records.empty() && program.positions.empty())
    return std::nullopt;
  return program;
}

void store_symbols(const Program& program, const ProgramFiles& files, Problems& problems) {
  if (!program.profile) return;
  const std::vector<End>& ends = program.profile->ends;
  int left = kRanksWithLines;
  for (const ResultFile* file : by_rank(files, Type::profile)) {
    const auto is_its_end = [&](const End& end) { return end.rank == file->ranks[0]; };
    // A process that may still be running may yet write a later one.
    if (!file->end_record.empty() ||
        !(file->is_last_profile() || std::any_of(ends.begin(), ends.end(), is_its_end)))
      continue;
    if (left-- == 0) return;
    try {
      Profile own = read_profile(*file);
      if (!learn_from(*program.profile, own)) continue;
      if (const int error = replace_file(file->path, to_json(own)); error != 0)
        throw std::runtime_error("its source lines cannot be stored: " + error_text(error));
    } catch (const std::runtime_error& error) {
      problems.push_back(problem_with(*file, error));
    }
  }
}

}  // namespace kp
