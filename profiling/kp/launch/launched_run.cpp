#include "launch/launched_run.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "inputs/launches.hpp"
#include "inputs/problems.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/settings.hpp"

namespace kp {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::size_t count_finished_ranks(const RunFiles& run) {
  std::set<int> ranks;
  for (const ProgramFiles& program : run.programs) {
    for (const ResultFile& file : program.files) {
      if (file.is_last_profile()) ranks.insert(file.ranks.begin(), file.ranks.end());
    }
  }
  return ranks.size();
}

}  // namespace

void make_writable_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0)
    error.assign(errno, std::generic_category());
  if (error) fail("cannot write to {}: {}", printable(folder), error.message());
}

// A shell that a launcher started passes for rank 0 of many, so rank 1 shows that there are others.
LaunchedRun::LaunchedRun(const RunOptions& options, const Process& process)
    : folder_(options.folder.empty() ? kOutputDir.from_environment().value_or(kDefaultFolder)
                                     : options.folder),
      process_(process),
      name_(process.is_one_of_many() ? run_name_for_rank(process.launch, *process.rank)
                                     : process.launch),
      sign_of_life_(fs::path(folder_) / formatted(".kp-rank-1-{}", process.launch)) {
  make_writable_folder(folder_);
  // The last slash keeps blanks that end the name from being taken for a script's.
  setenv(kOutputDir.variable, (fs::absolute(folder_) / "").c_str(), 1);
  setenv(kRunId.variable, name_.c_str(), 1);
  if (process.rank == 1) std::ofstream{sign_of_life_}.flush();
}

LaunchedRun::~LaunchedRun() {
  if (process_.is_one_of_many() && *process_.rank <= 1) std::remove(sign_of_life_.c_str());
}

std::optional<RunFiles> LaunchedRun::find(Deadline deadline) {
  std::vector<ResultFile> files;
  // This node's come first, since only rank 0's tell the run's name.
  std::vector<std::string> paths = evenly_ordered(results_in(folder_));
  const auto others = std::stable_partition(paths.begin(), paths.end(), [&](const std::string& it) {
    return starts_with(fs::path(it).filename().string(), process_.host + '-');
  });
  const std::size_t always_read = static_cast<std::size_t>(others - paths.begin()) + kAlwaysRead;
  for (const std::string& path : paths) {
    try {
      const auto known = known_.find(path);
      if (known == known_.end() || !known->second.is_last_profile()) {
        const bool has_time = files.size() < always_read || !deadline.has_passed();
        is_abridged_ = is_abridged_ || !has_time;
        if (has_time) known_[path] = read_heading(path);
        if (!has_time && known == known_.end()) continue;
      }
      files.push_back(known_[path]);
    } catch (const std::runtime_error&) {
      // Not known to be this run's; `kp report` names it.
    }
  }
  std::sort(files.begin(), files.end(),
            [](const auto& a, const auto& b) { return a.path < b.path; });
  const std::string of_launch = name_.substr(0, name_.find('@') + 1);
  const double began =
      seconds(now<std::chrono::system_clock>()) -
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  std::optional<RunFiles> of_other_ranks;
  for (RunFiles& run : sort_into_runs(std::move(files))) {
    const auto is_named = [&](std::string_view start) {
      return run.has_file(
          [&](const ResultFile& it) { return starts_with(it.identity.run, start); });
    };
    if (is_named(name_)) return std::move(run);
    // Rank 0 may have left nothing. An earlier launch may have had this name, though.
    if (!process_.launch.empty() && !of_launch.empty() && is_named(of_launch) &&
        !is_named(of_launch + "0@") && run.started() > began - kSecondsOfSkew)
      of_other_ranks = std::move(run);
  }
  return of_other_ranks;
}

bool LaunchedRun::has_company(const std::optional<RunFiles>& run) const {
  constexpr auto kSlowestStart = 1s;
  return std::chrono::steady_clock::now() < started_ + kSlowestStart || fs::exists(sign_of_life_) ||
         (run && run->has_file([](const ResultFile& file) { return file.ranks.back() > 0; }));
}

std::optional<RunFiles> LaunchedRun::await(Deadline deadline) {
  constexpr auto kPatience = 5s;
  std::size_t finished = 0;
  for (auto patience = std::chrono::steady_clock::now() + kPatience;;
       std::this_thread::sleep_for(50ms)) {
    // Rank 1 leaves its profile before it takes its sign away, so one of the two looks sees it.
    const bool had_company = has_company(std::nullopt);
    std::optional<RunFiles> run = find(deadline);
    if (const std::size_t count = run ? count_finished_ranks(*run) : 0; count > finished) {
      finished = count;
      patience = std::chrono::steady_clock::now() + kPatience;
    }
    const int told = run ? run->rank_count() : 0;
    const int expected = process_.rank_count.value_or(told > 1 ? told : INT32_MAX);
    if (!process_.is_one_of_many() || finished >= static_cast<std::size_t>(expected) ||
        std::chrono::steady_clock::now() > patience || !(had_company || has_company(run)))
      return run;
    is_abridged_ = deadline.has_passed();
    if (is_abridged_) return run;
  }
}

}  // namespace kp
