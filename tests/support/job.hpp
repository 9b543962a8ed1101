// Runs a scenario or a program in a process and a folder of its own, with real tool libraries.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/stand_in.hpp"
#include "support/test_clock.hpp"

namespace kp::test {

/// A temporary folder that goes when its last owner does.
class Folder {
 public:
  Folder();
  std::string path(const std::string& name = "") const { return *path_ + '/' + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& content) const;
  /// The sorted paths, at any depth, that end with `suffix`.
  std::vector<std::string> files(const std::string& suffix = "") const;
  /// The content of the only file that ends with `suffix`; throws unless there is just one.
  std::string file(const std::string& suffix) const;

 private:
  std::shared_ptr<const std::string> path_;
};

struct Outcome : Folder {
  int status = 0;  ///< As a shell gives it: 128 and the number of a fatal signal.
  std::string out;
  std::string err;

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
};

/// A file in the build's lib folder, one in its bin folder, or one built for the tests.
std::string library(const std::string& name);
std::string program(const std::string& name);
std::string test_file(const std::string& name);
std::string source_file(const std::string& name);

/// `mpirun` for `ranks` on this machine's shared memory, followed by `command`.
std::vector<std::string> under_mpi(int ranks, const std::vector<std::string>& command);

bool kokkos_is_at_least(int major, int minor);

bool exists(const std::string& path);
std::string read(const std::string& path);
std::vector<std::string> lines(const std::string& text);
std::vector<std::string> lines_with(const std::string& text, const std::string& part);
/// Replaces each match of the regular expression `pattern`.
std::string replaced(const std::string& text, const std::string& pattern, const std::string& by);

/// Runs `work(index)` on that many threads at once.
void on_threads(int count, const std::function<void(int)>& work);
/// For a scenario, where GoogleTest's assertions would go unseen: ends it with status 99.
void require(bool holds, const std::string& what);
/// Prints `waiting`, and sleeps until a signal ends the process.
[[noreturn]] void wait_to_be_killed();
/// The bytes that the process has allocated and not freed.
std::size_t heap_bytes();

}  // namespace kp::test
