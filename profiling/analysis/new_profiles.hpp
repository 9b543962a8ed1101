#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <limits>
#include <set>
#include <thread>

#include "child_process.hpp"
#include "inputs.hpp"
#include "profile/profile_json.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/io/process.hpp"

namespace kp {

/// Tells this run's profiles from those that earlier runs left in the folder.
class NewProfiles {
 public:
  NewProfiles(std::string folder, const Process& process) : folder_(std::move(folder)) {
    // Another rank may be done before we look, but not before the launcher started.
    const double launch =
        process.is_one_of_many() ? parent_start_time() : std::numeric_limits<double>::max();
    for (const std::string& file : files_in(folder_, kProfileSuffix)) {
      if (modified(file) < launch) old_.emplace(file, modified(file));
    }
  }

  std::vector<std::string> list() const {
    std::vector<std::string> files = files_in(folder_, kProfileSuffix);
    const auto is_old = [&](const std::string& file) {
      return old_.count({file, modified(file)}) != 0;
    };
    files.erase(std::remove_if(files.begin(), files.end(), is_old), files.end());
    return files;
  }

  /// Waits for the other ranks, as long as their files keep coming.
  std::vector<std::string> await(std::size_t count) const {
    constexpr int kPatientPolls = 100;
    std::vector<std::string> files = list();
    for (int idle = 0; files.size() < count && idle < kPatientPolls; ++idle) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      const std::size_t known = files.size();
      files = list();
      if (files.size() > known) idle = 0;
    }
    return files;
  }

 private:
  static double modified(const std::string& file) {
    struct stat status {};
    stat(file.c_str(), &status);
    return seconds(status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec);
  }

  std::string folder_;
  std::set<std::pair<std::string, double>> old_;
};

}  // namespace kp
