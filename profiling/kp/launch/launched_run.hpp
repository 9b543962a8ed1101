// Finds the files of the run that this `kp run` started, among whatever else the folder holds.
#pragma once

#include <chrono>
#include <map>

#include "inputs/deadline.hpp"
#include "inputs/runs.hpp"
#include "launch/run_options.hpp"
#include "runtime/base/scope.hpp"
#include "runtime/io/process.hpp"

namespace kp {

/// Throws std::runtime_error if the folder cannot be had.
void make_writable_folder(const std::string& folder);

class LaunchedRun : NotCopyable {
 public:
  /// Makes the folder for the tools' files, names the run, and tells the tools of both.
  LaunchedRun(const RunOptions& options, const Process& process);
  ~LaunchedRun();

  const std::string& folder() const { return folder_; }
  const std::string& name() const { return name_; }
  /// On rank 0, waits for the other ranks as long as their files keep coming.
  std::optional<RunFiles> await(Deadline deadline);
  /// Whether the deadline came while there were files to read, or ranks were still ending.
  bool is_abridged() const { return is_abridged_; }

 private:
  std::optional<RunFiles> find(Deadline deadline);
  bool has_company(const std::optional<RunFiles>& run) const;

  std::string folder_;
  Process process_;
  std::string name_;
  std::string sign_of_life_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::map<std::string, ResultFile> known_;
  bool is_abridged_ = false;
};

}  // namespace kp
