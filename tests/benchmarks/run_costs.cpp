// Prints what the default `kp run` costs whole applications, beside other tools.
//
//   run_costs [--rounds=N] [--other=LIBRARY]... [[--ranks=N] 'COMMAND']...
//
// Options apply to the commands after them. Each round runs every side once, in a new order.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <random>

#include "profile/student.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "support/job.hpp"

namespace kp::test {
namespace {

struct Side {
  std::string name;
  Job job;
  std::vector<std::string> command;
  std::vector<double> times = {};
};

void run_once(Side& side) {
  const Nanoseconds start = now();
  const Outcome run = side.job.run(side.command);
  side.times.push_back(seconds(now() - start));
  if (run.status != 0) throw std::runtime_error(side.name + " failed: " + run.err);
}

/// Of the ratios within each round, in which the machine changes least.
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

  std::vector<std::size_t> order(sides.size());
  std::iota(order.begin(), order.end(), 0);
  std::random_device random;
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t index : order) run_once(sides[index]);
  }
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
  std::vector<std::string> others;
  int rounds = 9;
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
