// What run_costs and gpu_costs print of a command under one tool.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <numeric>

#include "kp/support.hpp"
#include "support/recording/student.hpp"

namespace kp::test {

struct Side {
  std::string name;
  Job job;
  std::vector<std::string> command;
  std::vector<double> times = {};
  std::vector<Json> reports = {};  ///< Where it is a `kp run`.

  void take_report_of(const Outcome& run) {
    if (command[0] == program("kp"))
      reports.push_back(Json::parse(kp(run, {"report", "--format", "json"}).out));
  }
};

/// The first is the command alone.
inline std::vector<Side> sides_of(const std::vector<std::string>& command,
                                  const std::vector<std::string>& libraries) {
  std::vector<Side> sides{{"no tool", Job(), command}, {"kp run", Job(), kp_run({}, command)}};
  sides.push_back({"the floor", Job(test_file("libclock_reader.so")), command});
  for (const std::string& path : libraries)
    sides.push_back({std::filesystem::path(path).filename(), Job(path), command});
  return sides;
}

/// For each side, the mean of the rounds' ratios, half its 95% interval, and their range.
inline void print_slowdowns(const std::string& title, const std::vector<Side>& sides) {
  const std::vector<double>& alone = sides[0].times;
  const auto [least, most] = std::minmax_element(alone.begin(), alone.end());
  std::cout << formatted("{}: {:.2f} to {:.2f} s with no tool\n", title, *least, *most);
  for (auto side = sides.begin() + 1; side != sides.end(); ++side) {
    std::vector<double> ratios(side->times.size());
    std::transform(side->times.begin(), side->times.end(), alone.begin(), ratios.begin(),
                   std::divides());
    std::sort(ratios.begin(), ratios.end());
    const auto count = static_cast<double>(ratios.size());
    const double mean = std::accumulate(ratios.begin(), ratios.end(), 0.0) / count;
    double squares = 0;
    for (const double it : ratios) squares += (it - mean) * (it - mean);
    std::string line = formatted("  {:<28}{:.3f}", side->name, mean);
    if (count > 1) {
      append(line, " +/- {:.3f}, from {:.3f} to {:.3f}",
             t_quantile(count - 1) * std::sqrt(squares / (count - 1) / count), ratios.front(),
             ratios.back());
    }
    // The lower median, since a turn may end in the middle of a stall.
    std::vector<double> stated;
    stated.reserve(side->reports.size());
    for (std::size_t round = 0; round < side->reports.size(); ++round)
      stated.push_back(side->reports[round]["account"].value("tools", 0.0) / alone[round]);
    std::sort(stated.begin(), stated.end());
    if (!stated.empty()) append(line, "; it states {:.3f}", stated[(stated.size() - 1) / 2]);
    std::cout << line << std::endl;
  }
}

}  // namespace kp::test
