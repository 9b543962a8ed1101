// Holds each finding's stake against what its cure really saves. docs/performance.md has results.
//
//   stakes [--program=PLANTED_FAULTS] [--threads=N] [FAULT]...
//
// With an OpenMP Kokkos, also name uneven-threads, crowded-cores and unused-cores.
// With --program=PLANTED_LIMITS, name atomics, reference-counts, small-tiles, small-teams or
// scalar-loop.
// The saving is measured with no tool loaded. The status is 1 if a stake is off by more than half.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "runtime/base/text.hpp"
#include "support/job.hpp"

namespace kp::test {
namespace {

constexpr int kRounds = 7;
constexpr double kLargestFactor = 1.5;

struct Options {
  std::string example = test_file("../examples/planted_faults");
  std::string threads = "2";
  std::vector<std::string> faults;
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Runs the ranks side by side in one folder; returns the seconds of the slowest.
double run_ranks(const Options& options, const std::string& fault,
                 const std::vector<std::string>& command, const Folder& folder) {
  const int ranks = fault == "imbalance" ? 2 : 1;
  std::vector<RunningJob> jobs;
  for (int rank = 0; rank < ranks; ++rank) {
    Job job = Job().in(folder).set("OMP_NUM_THREADS", ranks > 1 ? "1" : options.threads);
    if (command.back() != "mended") {
      if (fault == "crowded-cores") job.set("OMP_PLACES", "{0}").set("OMP_PROC_BIND", "true");
      if (fault == "unused-cores") job.set("OMP_NUM_THREADS", "1");
    }
    if (ranks > 1) {
      job.set("OMPI_COMM_WORLD_RANK", std::to_string(rank)).set("OMPI_COMM_WORLD_SIZE", "2");
      job.set("PMIX_NAMESPACE", folder.path());
    }
    jobs.push_back(job.start(command));
  }
  double slowest = 0;
  for (const RunningJob& job : jobs) {
    const Outcome outcome = job.finish();
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    slowest =
        std::max(slowest, std::stod(split(lines_with(outcome.out, " took ").at(0), " ").at(2)));
  }
  return slowest;
}

double stake_of(const Options& options, const std::string& fault, const std::string& variant) {
  const Folder folder;
  std::vector<std::string> command{program("kp"), "run", "-o", ".", "--", options.example, fault};
  if (ends_with(options.example, "planted_limits"))
    command.insert(command.begin() + 2, "--counters");
  if (contains(fault, "threads") || contains(fault, "cores"))
    command.insert(command.begin() + 2, "--hotspots");
  if (!variant.empty()) command.push_back(variant);
  run_ranks(options, fault, command, folder);
  const auto report = nlohmann::json::parse(
      Job().run({program("kp"), "report", "--format", "json", folder.path()}).out);
  for (const nlohmann::json& finding : report.at("findings")) {
    if (finding.at("id") == fault) return finding.at("seconds");
  }
  return 0;
}

bool holds(const Options& options, const std::string& fault) {
  std::vector<double> savings;
  std::vector<double> stakes;
  for (int round = 0; round < kRounds; ++round) {
    savings.push_back(run_ranks(options, fault, {options.example, fault}, Folder()) -
                      run_ranks(options, fault, {options.example, fault, "mended"}, Folder()));
    stakes.push_back(stake_of(options, fault, ""));
  }
  const double factor = median(stakes) / median(savings);
  const bool is_close = factor <= kLargestFactor && factor >= 1 / kLargestFactor;
  std::cout << formatted("{:<20} {:>10.1f} {:>10.1f} {:>7.2f} {:>12.1f}{}", fault,
                         1e3 * median(stakes), 1e3 * median(savings), factor,
                         1e3 * stake_of(options, fault, "mended"), is_close ? "" : "  MISSED")
            << std::endl;
  return is_close;
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) try {
  kp::test::Options options;
  for (const std::string_view word : std::vector<std::string_view>(argv + 1, argv + argc)) {
    const std::string value(word.substr(word.find('=') + 1));
    if (kp::starts_with(word, "--program=")) {
      options.example = value;
    } else if (kp::starts_with(word, "--threads=")) {
      options.threads = value;
    } else {
      options.faults.push_back(value);
    }
  }
  if (options.faults.empty()) {
    options.faults = {"short-kernels", "allocation-in-loop", "repeated-copy",
                      "host-setup",    "outside-kokkos",     "imbalance",
                      "drift",         "slow-steps",         "fences"};
    if (!kp::test::kokkos_is_at_least(3, 5) && options.example == kp::test::Options().example)
      options.faults.pop_back();
  }
  std::cout << "fault                claimed ms   saved ms  factor  mended's ms\n";
  bool all_hold = true;
  for (const std::string& fault : options.faults)
    all_hold = kp::test::holds(options, fault) && all_hold;
  return all_hold ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
