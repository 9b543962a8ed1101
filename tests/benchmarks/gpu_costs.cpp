// Prints what `kp run` costs a GPU program, and how good its estimates are. docs/performance.md
// explains the columns.
//
//   gpu_costs [--other=LIBRARY] [--rounds=N] 'COMMAND'...
//
// A command prints its own time: as the last line of stderr, or as the first figure after a `|` on
// a line of stdout that ends in PERFORMANCE. Start-up is so left out.
#include <algorithm>
#include <iostream>
#include <numeric>

#include "kp/support.hpp"

namespace kp::test {
namespace {

double own_time(const Outcome& run) {
  if (run.status != 0) throw std::runtime_error("the program failed: " + run.err);
  for (const std::string& line : lines_with(run.out, "PERFORMANCE"))
    return std::stod(line.substr(line.find('|') + 1));
  for (const std::string& line : lines(run.err)) {
    if (const std::optional<double> number = parse_number(line)) return *number;
  }
  throw std::runtime_error("the program printed no time: " + run.err);
}

Json report_on(const Outcome& run) {
  return Json::parse(kp(run, {"report", "--format", "json"}).out);
}

void compare_estimates(const Json& estimated, const Json& exact) {
  const Json& recording = estimated["profile"]["gpu"]["recording"];
  std::cout << formatted(
      "  {:.1f} s, {} windows, said to cost {:.2f}%\n", estimated.value("time", 0.0),
      recording.value("windows", 0),
      100 * (recording.value("switching_time", 0.0) + recording.value("launch_time", 0.0)) /
          estimated.value("time", 0.0));
  const double busy = exact["devices"][0]["busy"];
  for (const Json& kernel : exact["kernels"]) {
    const double time = kernel["device_time"];
    if (time < busy / 100) continue;
    const Json ours = item_with(estimated["kernels"], "name", kernel["name"]);
    const Json& margin = ours["device_margin"];
    std::cout << formatted(
        "    {:+6.1f}% +/- {:>5}, {:4.1f}% of device time: {:.60}\n",
        100 * (ours.value("device_time", 0.0) / time - 1),
        margin.is_null() ? "?" : formatted("{:.1f}%", 100 * margin.get<double>() / time),
        100 * time / busy, kernel.value("shown_name", ""));
  }
}

void measure(const std::vector<std::string>& command, const std::string& other, int rounds) {
  std::cout << joined(command, " ") << '\n';
  std::vector<double> alone;
  std::vector<double> budgeted;
  std::vector<Json> reports;
  for (int round = 0; round < rounds; ++round) {
    alone.push_back(own_time(Job().run(command)));
    const Outcome run = Job().run(kp_run({}, command));
    budgeted.push_back(own_time(run));
    reports.push_back(report_on(run));
    std::cout << formatted("  alone {:g}, kp run {:g}", alone.back(), budgeted.back()) << std::endl;
  }
  const auto mean = [&](const std::vector<double>& times) {
    return std::accumulate(times.begin(), times.end(), 0.0) / rounds;
  };
  const Outcome exact = Job().run(kp_run({"--exact"}, command));
  std::cout << formatted("  slowdown: kp run {:.3f}, --exact {:.3f}", mean(budgeted) / mean(alone),
                         own_time(exact) / mean(alone));
  if (!other.empty())
    std::cout << formatted(", other {:.3f}", own_time(Job(other).run(command)) / mean(alone));
  std::cout << '\n';
  for (const Json& report : reports) compare_estimates(report, report_on(exact));
  std::cout.flush();
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) try {
  std::string other;
  int rounds = 3;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::string value = word.substr(word.find('=') + 1);
    if (kp::starts_with(word, "--other=")) {
      other = value;
    } else if (kp::starts_with(word, "--rounds=")) {
      rounds = std::max(std::stoi(value), 1);
    } else {
      kp::test::measure(kp::split(word, " "), other, rounds);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
