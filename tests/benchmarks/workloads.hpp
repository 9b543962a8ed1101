// Each measurement runs in a fresh process, with the tools' output going to files.
#pragma once

#include <string>
#include <vector>

#include "support/job.hpp"

namespace kp::test {

struct Workload {
  enum class Event : std::uint8_t { kernel, region, allocation };

  Event event = Event::kernel;
  std::size_t labels = 64;
  int threads = 1;
  bool shuffled = false;  ///< The labels come in random order, not as a loop gives them.
  bool with_finalize = true;
};

/// Nanoseconds for a begin/end pair on each thread, three regions deep.
double pair_nanoseconds(const Job& job, const Workload& workload);
/// Nanoseconds to hand what `logger` prints for a kernel to stdout, with no tool loaded.
double bare_write_nanoseconds(const Job& logger);
/// Nanoseconds for two reads of the steady clock.
double two_clock_reads();
/// Nanoseconds to load and start the job's tools.
double start_up_nanoseconds(const Job& job);
/// The nanoseconds that a program measures itself, and prints last on stderr.
double printed_nanoseconds(const Job& job, const std::vector<std::string>& command);
/// Nanoseconds for a whole program.
double program_nanoseconds(const Job& job, const std::vector<std::string>& command);

/// The time that launches lose to one checkpoint of 20,000 paths: the median of five.
double checkpoint_stall_nanoseconds(const Job& job);

/// From SIGTERM to the end of a process that has taken a million numbered steps.
struct Ending {
  double nanoseconds;
  double peak_bytes;
};
Ending ending_of_a_million_steps(const Job& job);

}  // namespace kp::test
