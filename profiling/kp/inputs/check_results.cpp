#include "inputs/check_results.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <thread>
#include <utility>

#include "inputs/result_files.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

using ResultsByPath = std::map<std::string, check::Result>;

void read_news(const std::string& folder, ResultsByPath& all) {
  std::error_code counts_as_empty;
  for (const auto& entry : std::filesystem::directory_iterator(folder, counts_as_empty)) {
    const std::string path = entry.path();
    const auto known = all.find(path);
    if (!ends_with(path, check::kResultSuffix) || !entry.is_regular_file(counts_as_empty) ||
        (known != all.end() && known->second.has_ended)) {
      continue;
    }
    try {
      all[path] = check::result_from_json(read_file_or_throw(path, check::kLargestResult));
    } catch (const std::runtime_error&) {
      continue;  // Not known to be this run's. If it is, its rank is said to have left no result.
    }
  }
}

std::vector<check::Result> results_of_run(const ResultsByPath& all, const std::string& run,
                                          bool joins_ranks) {
  std::vector<check::Result> results;
  for (const auto& [path, result] : all) {
    if (result.identity.run == run) results.push_back(result);
  }
  // One launch may hold several `kp check`s in a row; those that belong together start together.
  if (joins_ranks && results.size() == 1) {
    const check::Result own = results[0];
    const auto distance = [&](const check::Result& it) {
      return std::fabs(it.started - own.started);
    };
    std::map<int, const check::Result*> nearest;
    for (const auto& [path, other] : all) {
      if (other.identity.launch != own.identity.launch || other.rank == own.rank ||
          other.rank_count != own.rank_count) {
        continue;
      }
      const check::Result*& best = nearest[other.rank];
      if (best == nullptr || distance(other) < distance(*best)) best = &other;
    }
    for (const auto& [rank, other] : nearest) results.push_back(*other);
  }
  std::stable_sort(results.begin(), results.end(),
                   [](const auto& a, const auto& b) { return a.rank < b.rank; });
  return results;
}

}  // namespace

std::vector<check::Result> await_check_results(const std::string& folder, const std::string& run,
                                               bool joins_ranks, bool has_failed) {
  // Once a rank has failed, a launcher leaves the others about a second.
  const std::chrono::milliseconds patience(has_failed ? 300 : 5000);
  constexpr std::chrono::minutes kLongestStraggler(10);
  ResultsByPath all;
  std::ptrdiff_t ended = 0;
  for (auto deadline = std::chrono::steady_clock::now() + patience;;
       std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    read_news(folder, all);
    std::vector<check::Result> results = results_of_run(all, run, joins_ranks);
    const auto count = std::count_if(results.begin(), results.end(), [](const check::Result& it) {
      return it.has_ended || it.was_cut;
    });
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(ended, count) < count) deadline = now + patience;
    // A rank that has started and not ended still runs, and the launcher waits for it anyway.
    const bool is_running = !has_failed && ended < static_cast<std::ptrdiff_t>(results.size());
    if (!joins_ranks || results.empty() || ended >= results[0].rank_count ||
        now >= deadline + (is_running ? kLongestStraggler : std::chrono::minutes(0)))
      return results;
  }
}

void mark_as_cut(const std::string& folder, const std::string& run) {
  ResultsByPath all;
  read_news(folder, all);
  for (auto& [path, result] : all) {
    if (result.identity.run == run && !result.has_ended && !std::exchange(result.was_cut, true))
      replace_file(path, check::to_json(result));
  }
}

std::vector<check::Result> stored_check_results(const std::string& path) {
  namespace fs = std::filesystem;
  const bool is_file = ends_with(path, check::kResultSuffix) && !is_folder(path);
  ResultsByPath all;
  read_news(is_file ? fs::absolute(path).parent_path().string() : path, all);
  const auto is_earlier = [](const auto& a, const auto& b) {
    return a.second.started < b.second.started;
  };
  if (!is_file && all.empty()) return {};
  const check::Result one =
      is_file ? check::result_from_json(read_file_or_throw(path, check::kLargestResult))
              : std::max_element(all.begin(), all.end(), is_earlier)->second;
  return results_of_run(all, one.identity.run, one.rank_count > 1);
}

}  // namespace kp
