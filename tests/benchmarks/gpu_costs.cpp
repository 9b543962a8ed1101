// Prints what `kp run` costs a GPU program, with CUPTI and without it, and how good its estimates
// are. docs/performance.md explains the columns.
//
//   gpu_costs [--other=LIBRARY]... [--rounds=N] 'COMMAND'...
//
// The sides run one after another: the budget goes by the clock, which turns would deceive. With no
// GPU, it gives the errors of the host's estimates alone.
//
// The rows there are of ExaMiniMD and of these commands:
//   gpu_scenarios small-steps 23000    80 kernels of 2 us and 75 regions in each step.
//   gpu_scenarios phases 25000         Like the next, but changes the size as it goes.
//   gpu_scenarios steps 32000000 2700  20 parallel_for and a reduction on so many doubles a step.
#include "runtime/base/clock.hpp"
#include "slowdowns.hpp"

namespace kp::test {
namespace {

void run_once(Side& side) {
  const Nanoseconds began = now();
  const Outcome run = side.job.run(side.command);
  side.times.push_back(seconds(now() - began));
  if (run.status != 0) throw std::runtime_error(side.name + " failed: " + run.err);
  side.take_report_of(run);
}

/// Of the kernels with a hundredth of the device's time.
void print_device_errors(const Json& estimated, const Json& exact) {
  const double busy = exact["devices"][0]["busy"];
  int kernels = 0;
  int misses = 0;
  double worst = 0;
  for (const Json& kernel : exact["kernels"]) {
    const double time = kernel["device_time"];
    if (time < busy / 100) continue;
    const double calls = kernel["calls"];
    const double error =
        item_with(estimated["kernels"], "name", kernel["name"]).value("device_time", 0.0) - time;
    ++kernels;
    worst = std::max(worst, std::abs(error) / calls);
    if (std::abs(error) <= std::max(0.03 * time, 1.5e-6 * calls)) continue;
    ++misses;
    std::cout << formatted("      {:+.1f}% or {:+.1f} us: {:.60}\n", 100 * error / time,
                           1e6 * error / calls, kernel.value("shown_name", ""));
  }
  std::cout << formatted(
      "    device: {} of {} kernels are off by over 3% and 1.5 us; at most {:.2f} us\n", misses,
      kernels, 1e6 * worst);
}

/// Of the sampled paths with a hundredth of the run. The machine's speed differs between runs, so
/// these are shares of the program's own time.
void print_host_errors(const Json& estimated, const Json& exact) {
  const auto shares = [](const Json& report) {
    const Json& nodes = report["profile"]["nodes"];
    std::vector<double> own(nodes.size());
    std::vector<std::string> paths(nodes.size());
    for (std::size_t id = nodes.size(); id-- > 0;) {
      const double tools = own[id] + nodes[id].value("tool_time", 0.0);
      if (id > 0) own[nodes[id]["parent"]] += tools;
      own[id] = nodes[id]["time"].get<double>() - tools;
    }
    std::map<std::string, std::pair<double, bool>> all;
    for (std::size_t id = 1; id < nodes.size(); ++id) {
      paths[id] = paths[nodes[id]["parent"]] + '/' + nodes[id].value("name", "");
      all[paths[id]] = {own[id] / own[0], nodes[id].value("estimated", false)};
    }
    return all;
  };
  std::vector<double> errors;
  auto ours = shares(estimated);
  for (const auto& [path, truth] : shares(exact)) {
    if (truth.first >= 0.01 && ours[path].second)
      errors.push_back(100 * std::abs(ours[path].first / truth.first - 1));
  }
  if (errors.empty()) return;
  std::sort(errors.begin(), errors.end());
  std::cout << formatted(
      "    host: {} of {} paths are off by over 3%; median {:.1f}%, worst {:.1f}%\n",
      errors.end() - std::upper_bound(errors.begin(), errors.end(), 3.0), errors.size(),
      errors[errors.size() / 2], errors.back());
}

void print_findings(const Json& report) {
  std::vector<std::string> found;
  for (const Json& it : report["findings"])
    found.push_back(formatted("{} {:.0f}%", it.value("id", ""), 100 * it.value("share", 0.0)));
  std::cout << formatted("    findings: {}\n", joined(found, ", "));
}

void measure(const std::string& line, const std::vector<std::string>& others, int rounds) {
  const std::vector<std::string> command = split(line, " ");
  std::vector<Side> sides = sides_of(command, others);
  Side exact{"kp run --exact", Job(), kp_run({"--exact"}, command)};
  run_once(exact);
  const Json& truth = exact.reports[0];
  const bool has_gpu = !truth["devices"].empty();
  if (has_gpu) {
    sides.insert(sides.begin() + 2,
                 {"kp run, without CUPTI", Job().set("KOKKOS_TOOLS_CUPTI_LIBRARY", "/no/such.so"),
                  kp_run({}, command)});
  }
  for (int round = 0; round < rounds; ++round) {
    // Other tools cost so much more that one round shows it.
    for (std::size_t side = 0; side < sides.size() - (round > 0 ? others.size() : 0); ++side)
      run_once(sides[side]);
  }
  sides.push_back(exact);
  print_slowdowns(line, sides);
  for (const Side& side : sides) {
    if (side.reports.empty()) continue;
    std::cout << "  " << side.name << ":\n";
    print_findings(side.reports.back());
    if (&side == &sides.back()) continue;
    has_gpu ? print_device_errors(side.reports.back(), truth)
            : print_host_errors(side.reports.back(), truth);
  }
  std::cout.flush();
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) try {
  std::vector<std::string> others;
  int rounds = 3;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::string value = word.substr(word.find('=') + 1);
    if (kp::starts_with(word, "--other=")) {
      others.push_back(std::filesystem::absolute(value));
    } else if (kp::starts_with(word, "--rounds=")) {
      rounds = std::max(std::stoi(value), 1);
    } else {
      kp::test::measure(word, others, rounds);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
