#include "inputs/check_results.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {

std::vector<check::Result> CheckResults::read() {
  std::error_code counts_as_empty;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, counts_as_empty)) {
    const std::string path = entry.path();
    const auto known = known_.find(path);
    if (!ends_with(path, check::kResultSuffix) || !entry.is_regular_file(counts_as_empty) ||
        (known != known_.end() && known->second.has_ended)) {
      continue;
    }
    try {
      known_[path] = check::result_from_json(read_file_or_throw(path, check::kLargestResult));
    } catch (const std::runtime_error&) {
      continue;  // Not known to be this run's. If it is, its rank is said to have left no result.
    }
  }

  std::vector<check::Result> results;
  for (const auto& [path, result] : known_) {
    if (result.identity.run == run_) results.push_back(result);
  }
  // One launch may hold several `kp check`s in a row; those that belong together start together.
  if (joins_ranks_ && results.size() == 1) {
    const check::Result own = results[0];
    const auto distance = [&](const check::Result& it) {
      return std::fabs(it.started - own.started);
    };
    std::map<int, const check::Result*> nearest;
    for (const auto& [path, other] : known_) {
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

}  // namespace kp
