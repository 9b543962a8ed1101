// Who this process is.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace kp {

struct Process {
  static Process current();

  std::string host;
  int id = 0;
  std::vector<std::string> command;
  std::optional<int> rank;  ///< From the launcher's variables, with no call to MPI.
  std::optional<int> rank_count;
  /// Names this start of the program, the same on all its ranks. Empty if nothing tells them apart
  /// from those of another start.
  std::string launch;
  /// Names the run that the launch is part of: one `kp run`, or else the launch itself.
  std::string run;

  /// `<host>-<pid>`, which starts the name of each file that we write.
  std::string file_stem() const;
  /// The name of the executable, without its folder.
  std::string program() const;
  bool is_one_of_many() const { return rank && rank_count != 1; }
  /// Whether the launcher started a `kp run` for this rank, and so watches that in its place. Such
  /// a run is named `LAUNCH@RANK@...`. Async-signal-safe.
  bool has_own_kp_run() const {
    return run.find('@') == launch.size() && run.compare(0, launch.size(), launch) == 0;
  }
};

std::vector<std::string> command_of(int process);

double process_cpu_seconds();
std::set<pid_t> threads_of_process();
/// The processors that a thread may run on; 0 is the calling one.
std::set<int> cpus_of_thread(pid_t id);

struct ProcessMemory {
  std::uint64_t resident;
  std::uint64_t data;  ///< The address space that it may write, and shares with no other process.
};
std::optional<ProcessMemory> process_memory();
std::uint64_t peak_resident_bytes();

}  // namespace kp
