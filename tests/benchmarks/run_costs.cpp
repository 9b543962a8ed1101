// Prints what the default `kp run` costs whole applications, beside clock_reader.cpp, which is
// the floor, and beside other tools.
//
//   run_costs [--rounds=N] [--other=LIBRARY]... [[--ranks=N] 'COMMAND']...
//
// Options apply to the commands after them.
//
// The rows of docs/performance.md ran at once, on two cores each, with these problems:
//   LULESH      From kokkos-miniapps: -s 10 -i 9500, with dtmax lowered to 5e-7. It was built
//               without MPI, so its two ranks are two copies.
//   ExaMiniMD   in.lj in a box of 8 x 5 x 5; 17,000 steps on one rank, and 34,000 on two.
//   SPARTA      Built with -O1 and its own Kokkos 5.0.2: in.collide on 8 x 8 x 8 cells; 45,000
//               and 75,000 steps.
//   CloverLeaf  24 x 24 cells; 36,000 and 43,000 steps.
// The other tool was built without MPI, since its MPI build aborts in SPARTA.
//
// The cost of hot spots is the ratio of two chains, in 20 rounds of LULESH -s 20 -i 150 under
// KOKKOS_TOOLS_PROFILE=1: source-lines and space-time-stack, with hotspots between them and
// without.
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "runtime/base/clock.hpp"
#include "slowdowns.hpp"

namespace kp::test {
namespace {

/// Ranks leave their launcher's process group, so this goes by descent.
void signal_family(pid_t eldest, int signal) {
  for (std::vector<pid_t> family{eldest}; !family.empty();) {
    const pid_t process = family.back();
    family.pop_back();
    kill(process, signal);
    std::error_code gone;
    std::filesystem::directory_iterator task(formatted("/proc/{}/task", process), gone);
    for (; !gone && task != end(task); task.increment(gone)) {
      for (const std::string& child : split(read(task->path() / "children"), " "))
        family.push_back(std::stoi(child));
    }
  }
}

/// True if the job ended within its turn.
bool give_a_turn(const RunningJob& job, double& time) {
  constexpr int kTurnMilliseconds = 50;
  pollfd ending{static_cast<int>(syscall(SYS_pidfd_open, job.pid(), 0)), POLLIN, 0};
  if (ending.fd < 0) throw std::runtime_error("this needs Linux 5.3 or later");
  signal_family(job.pid(), SIGCONT);
  const Nanoseconds start = now();
  const bool has_ended = poll(&ending, 1, kTurnMilliseconds) == 1;
  time += seconds(now() - start);
  if (!has_ended) signal_family(job.pid(), SIGSTOP);
  close(ending.fd);
  return has_ended;
}

/// A shared machine's speed changes by a tenth within seconds. So all sides run at once, but in
/// short turns while the others are stopped, and each is charged the wall time of its own turns.
void run_a_round(std::vector<Side>& sides) {
  std::vector<std::pair<Side*, RunningJob>> running;
  for (Side& side : sides) {
    side.times.push_back(0);
    kill(running.emplace_back(&side, side.job.start(side.command)).second.pid(), SIGSTOP);
  }
  while (!running.empty()) {
    for (auto it = running.begin(); it != running.end();) {
      if (!give_a_turn(it->second, it->first->times.back())) {
        ++it;
      } else if (const Outcome run = it->second.finish(); run.status == 0) {
        it->first->take_report_of(run);
        it = running.erase(it);
      } else {
        for (const auto& other : running) {
          if (other.first != it->first) signal_family(other.second.pid(), SIGKILL);
        }
        throw std::runtime_error(it->first->name + " failed: " + run.err);
      }
    }
  }
}

void measure(const std::string& line, int ranks, const std::vector<std::string>& others,
             int rounds) {
  std::vector<Side> sides = sides_of(under_mpi(ranks, split(line, " ")), others);
  for (int round = 0; round < rounds; ++round) run_a_round(sides);
  print_slowdowns(formatted("{}, on {}", line, ranks), sides);
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) try {
  std::vector<std::string> others;
  int rounds = 5;
  int ranks = 1;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::string value = word.substr(word.find('=') + 1);
    if (kp::starts_with(word, "--other=")) {
      others.push_back(std::filesystem::absolute(value));
    } else if (kp::starts_with(word, "--rounds=")) {
      rounds = std::max(std::stoi(value), 2);
    } else if (kp::starts_with(word, "--ranks=")) {
      ranks = std::stoi(value);
    } else {
      kp::test::measure(word, ranks, others, rounds);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
