// Finds the files of the run that this `kp run` started, among whatever else the folder holds.
#pragma once

#include <chrono>
#include <map>

#include "inputs/runs.hpp"
#include "launch/run_journal.hpp"
#include "runtime/io/process.hpp"

namespace kp {

class LaunchedRun {
 public:
  /// Names the run, and sets the variable that tells the tools.
  LaunchedRun(std::string folder, const Process& process);
  ~LaunchedRun();
  LaunchedRun(const LaunchedRun&) = delete;
  LaunchedRun& operator=(const LaunchedRun&) = delete;

  const std::string& name() const { return name_; }
  /// On rank 0, waits for the other ranks as long as their files keep coming.
  std::optional<RunFiles> await();
  /// Names the ranks that neither left a file nor told a story, with what may have caused that.
  void explain_unheard_ranks(const RunFiles& run, const std::vector<RunJournal::Story>& stories,
                             const std::vector<std::string>& command) const;

 private:
  std::optional<RunFiles> find();
  bool has_company(const std::optional<RunFiles>& run) const;

  std::string folder_;
  Process process_;
  std::string name_;
  std::string sign_of_life_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::map<std::string, ResultFile> known_;
};

}  // namespace kp
