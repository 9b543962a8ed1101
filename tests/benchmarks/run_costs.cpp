// Prints what the default `kp run` costs whole applications, beside clock_reader.cpp, which is
// the floor, and beside other tools.
//
//   run_costs [--rounds=N] [--other=LIBRARY]... [[--ranks=N] 'COMMAND']...
//
// Options apply to the commands after them.
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <numeric>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "support/job.hpp"
#include "support/recording/student.hpp"

namespace kp::test {
namespace {

struct Side {
  std::string name;
  Job job;
  std::vector<std::string> command;
  std::vector<double> times = {};
};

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

/// The mean of the rounds' ratios, half its 95% interval, and their range.
std::string slowdown_text(const Side& side, const Side& alone) {
  std::vector<double> ratios(side.times.size());
  std::transform(side.times.begin(), side.times.end(), alone.times.begin(), ratios.begin(),
                 std::divides());
  std::sort(ratios.begin(), ratios.end());
  const auto count = static_cast<double>(ratios.size());
  const double mean = std::accumulate(ratios.begin(), ratios.end(), 0.0) / count;
  double squares = 0;
  for (const double it : ratios) squares += (it - mean) * (it - mean);
  return formatted("{:.3f} +/- {:.3f}, from {:.3f} to {:.3f}", mean,
                   t_quantile(count - 1) * std::sqrt(squares / (count - 1) / count), ratios.front(),
                   ratios.back());
}

void measure(const std::string& line, int ranks, const std::vector<std::string>& others,
             int rounds) {
  const std::vector<std::string> command = under_mpi(ranks, split(line, " "));
  std::vector<std::string> profiled{program("kp"), "run", "--"};
  profiled.insert(profiled.end(), command.begin(), command.end());
  std::vector<Side> sides{{"no tool", Job(), command}, {"kp run", Job(), profiled}};
  for (const std::string& path : others) {
    const Job job = Job().set("KOKKOS_TOOLS_LIBS", path);
    sides.push_back({std::filesystem::path(path).filename(), job, command});
  }

  for (int round = 0; round < rounds; ++round) run_a_round(sides);
  const auto [least, most] = std::minmax_element(sides[0].times.begin(), sides[0].times.end());
  std::cout << formatted("{}, on {}: {:.2f} to {:.2f} s with no tool\n", line, ranks, *least,
                         *most);
  for (std::size_t index = 1; index < sides.size(); ++index)
    std::cout << formatted("  {:<28}{}", sides[index].name, slowdown_text(sides[index], sides[0]))
              << std::endl;
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) try {
  std::vector<std::string> others{kp::test::test_file("libclock_reader.so")};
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
