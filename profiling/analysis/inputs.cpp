#include "inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "profile/profile_json.hpp"
#include "progress_bar.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;

struct GoodFile {
  std::string path;
  double started;
  std::vector<int> ranks;
};

std::vector<std::string> expand(const std::vector<std::string>& paths,
                                std::vector<std::string>& problems) {
  std::vector<std::string> files;
  std::set<fs::path> seen;
  std::error_code error;
  for (const std::string& path : paths) {
    std::vector<std::string> found{path};
    try {
      if (is_folder(path)) found = files_in(path, kProfileSuffix);
      if (found.empty())
        problems.push_back(formatted("{}: it holds no {} file", printable(path), kProfileSuffix));
    } catch (const fs::filesystem_error& failure) {
      problems.push_back(formatted("{}: {}", printable(path), failure.code().message()));
      continue;
    }
    for (const std::string& file : found) {
      const fs::path identity = fs::canonical(file, error);
      if (error || seen.insert(identity).second) files.push_back(file);
    }
  }
  return files;
}

Profile merge_files(const std::vector<std::string>& files, std::vector<GoodFile>& good,
                    std::vector<std::string>& problems) {
  Profile merged;
  ProgressBar progress(files.size());
  for (const std::string& path : files) {
    progress.step();
    try {
      const Profile profile = profile_from_json(read_file_or_throw(path, kLargestProfile));
      merged.merge(profile);
      good.push_back({path, profile.started, {}});
      for (const RankProfile& rank : profile.ranks) good.back().ranks.push_back(rank.rank);
    } catch (const std::runtime_error& error) {
      problems.push_back(formatted("{}: {}", printable(path), error.what()));
    }
  }
  std::stable_sort(merged.ranks.begin(), merged.ranks.end(),
                   [](const RankProfile& a, const RankProfile& b) { return a.rank < b.rank; });
  return merged;
}

/// Newest first. Going back in time, a rank that comes again belongs to an earlier run.
std::vector<std::vector<std::string>> split_into_runs(std::vector<GoodFile> files) {
  std::stable_sort(files.begin(), files.end(),
                   [](const GoodFile& a, const GoodFile& b) { return a.started > b.started; });
  std::vector<std::vector<std::string>> runs(1);
  std::set<int> ranks;
  for (const GoodFile& file : files) {
    if (std::any_of(file.ranks.begin(), file.ranks.end(),
                    [&](int rank) { return ranks.count(rank) != 0; })) {
      runs.emplace_back();
      ranks.clear();
    }
    runs.back().push_back(file.path);
    ranks.insert(file.ranks.begin(), file.ranks.end());
  }
  return runs;
}

}  // namespace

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

bool is_folder(const std::string& path) {
  std::error_code counts_as_no;
  return fs::is_directory(path, counts_as_no);
}

bool holds_profiles(const std::string& path) {
  return is_folder(path) && !files_in(path, kProfileSuffix).empty();
}

Inputs read_profiles(const std::vector<std::string>& paths, Repeats repeats) {
  Inputs inputs;
  std::vector<GoodFile> good;
  Profile all = merge_files(expand(paths, inputs.problems), good, inputs.problems);
  if (good.empty()) return inputs;
  std::vector<std::vector<std::string>> runs = split_into_runs(good);
  if (runs.size() == 1 || repeats == Repeats::merge) {
    inputs.runs.push_back(std::move(all));
    return inputs;
  }
  if (repeats == Repeats::keep_latest) {
    inputs.earlier_runs_left_out = runs.size() - 1;
    runs.resize(1);
  }
  for (auto run = runs.rbegin(); run != runs.rend(); ++run)
    inputs.runs.push_back(merge_files(*run, good, inputs.problems));
  return inputs;
}

std::string missing_ranks(const Profile& profile) {
  std::set<std::int64_t> bounds{profile.rank_count};
  for (const RankProfile& rank : profile.ranks) bounds.insert(rank.rank);
  std::vector<std::string> gaps;
  std::int64_t next = 0;
  for (const std::int64_t present : bounds) {
    if (present == next + 1) gaps.push_back(std::to_string(next));
    if (present > next + 1) gaps.push_back(formatted("{}-{}", next, present - 1));
    next = present + 1;
    if (profile.rank_count == 1) return {};  // The launcher did not tell the size.
  }
  return joined(gaps, ", ");
}

}  // namespace kp
