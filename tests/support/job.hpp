// Runs a scenario or a program in a process and a folder of its own, with real tool libraries.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/scenario.hpp"
#include "support/stand_in.hpp"
#include "support/test_clock.hpp"

namespace kp::test {

struct Outcome : Folder {
  int status = 0;  ///< As a shell gives it: 128 and the number of a fatal signal.
  std::string out;
  std::string err;
  std::uint64_t peak_bytes = 0;  ///< Resident.

  std::vector<std::string> warnings() const;
};

class RunningJob {
 public:
  /// Runs `child` in a new process inside `folder`, then exits as `main` would.
  RunningJob(const Folder& folder, const std::function<void()>& child);
  pid_t pid() const { return pid_; }
  const Folder& folder() const { return folder_; }
  /// Throws if `text` does not appear on stdout within a minute.
  void wait_for_output(const std::string& text) const;
  /// Kills the job and throws if it hangs.
  Outcome finish() const;

 private:
  Folder folder_;
  Folder streams_;
  pid_t pid_;
};

using Scenario = std::function<void(StandIn&)>;

class Job {
 public:
  /// `libraries` is the semicolon list; a bare first entry is taken from the build's lib folder.
  explicit Job(std::string libraries = "");

  Job& set(const std::string& variable, const std::string& value);
  Job& with_profile() { return set("KOKKOS_TOOLS_PROFILE", "1"); }
  Job& with_arguments(std::vector<std::string> words);
  Job& with_options(StandIn::Options options);
  Job& with_real_clock();
  /// The date, in nanoseconds since 1970, that the tools read when a scenario starts them.
  Job& started_at(std::int64_t date);
  /// Runs in the new process before the tools are loaded.
  Job& prepared_by(std::function<void()> prepare);
  Job& in(const Folder& folder);

  /// Finalizes afterwards, unless the scenario did.
  RunningJob start(const Scenario& scenario) const;
  Outcome play(const Scenario& scenario) const { return start(scenario).finish(); }
  RunningJob start(std::vector<std::string> command) const;
  Outcome run(std::vector<std::string> command) const { return start(std::move(command)).finish(); }
  /// Runs a scenario of kokkos_scenarios.cpp with the real Kokkos.
  Outcome run_kokkos(const std::string& scenario, std::vector<std::string> flags = {}) const;

 private:
  RunningJob spawn(const std::function<void()>& child) const;

  std::string list_;
  std::map<std::string, std::string> variables_;
  StandIn::Options options_;
  std::function<void()> prepare_;
  std::shared_ptr<Folder> folder_;
  bool real_clock_ = false;
  std::int64_t start_date_ = 0;
};

/// `mpirun` for `ranks` on this machine's shared memory, followed by `command`.
std::vector<std::string> under_mpi(int ranks, const std::vector<std::string>& command);

bool kokkos_is_at_least(int major, int minor);
bool is_emulated();

}  // namespace kp::test
