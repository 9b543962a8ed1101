// Runs the planted faults that show only over time or across runs. docs/performance.md has results.
//
//   planted_runs [--program=PLANTED_FAULTS] [findings] [scale] [gate]
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "runtime/base/text.hpp"
#include "support/job.hpp"

namespace kp::test {
namespace {

constexpr int kReruns = 20;

std::vector<std::string> profiled(const std::vector<std::string>& command) {
  std::vector<std::string> words{program("kp"), "run", "-o", ".", "--"};
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

nlohmann::json json_from(const char* subcommand, const Folder& folder) {
  return nlohmann::json::parse(
      Job().run({program("kp"), subcommand, "--format", "json", folder.path()}).out);
}

void count_findings(const std::string& example) {
  const std::vector<std::string> faults{"drift", "slow-steps", "growing-memory"};
  for (const std::string& fault : faults) {
    int found = 0;
    int false_ones = 0;
    for (int run = 0; run < kReruns; ++run) {
      const nlohmann::json planted = json_from("report", Job().run(profiled({example, fault})));
      for (const nlohmann::json& it : planted.at("findings")) found += it.at("id") == fault ? 1 : 0;
      const nlohmann::json twin =
          json_from("report", Job().run(profiled({example, fault, "mended"})));
      for (const nlohmann::json& it : twin.at("findings"))
        false_ones +=
            std::count(faults.begin(), faults.end(), it.at("id").get<std::string>()) > 0 ? 1 : 0;
    }
    std::cout << formatted("{:<16} found in {} of {} runs; its twin got {} such findings", fault,
                           found, kReruns, false_ones)
              << std::endl;
  }
}

/// The seconds that the slowest rank says it took.
double on_ranks_of(int ranks, const std::vector<std::string>& command, const Folder& folder) {
  const Folder launch;
  std::vector<RunningJob> jobs;
  jobs.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    jobs.push_back(Job()
                       .in(folder)
                       .set("OMP_NUM_THREADS", "1")
                       .set("PMIX_NAMESPACE", launch.path())
                       .set("OMPI_COMM_WORLD_RANK", std::to_string(rank))
                       .set("OMPI_COMM_WORLD_SIZE", std::to_string(ranks))
                       .start(command));
  }
  double slowest = 0;
  for (const RunningJob& job : jobs)
    slowest = std::max(slowest,
                       std::stod(split(lines_with(job.finish().out, " took ").at(0), " ").at(2)));
  return slowest;
}

void hold_scaling_against_truth(const std::string& example) {
  const std::vector<std::string> command{example, "serial-region"};
  const Folder study;
  std::array<std::vector<double>, 2> bare;
  for (int round = 0; round < 5; ++round) {
    for (const int ranks : {1, 2}) {
      bare.at(ranks - 1).push_back(on_ranks_of(ranks, command, Folder()));
      on_ranks_of(ranks, profiled(command), study);
    }
  }
  for (std::vector<double>& times : bare) std::sort(times.begin(), times.end());
  const nlohmann::json scaling = json_from("scale", study);
  std::cout
      << formatted(
             "kp scale: {:.1f}% efficient, worst in {}; {:.1f}% with no tool, and 75% by design",
             100 * scaling.at("sizes").at(1).at("efficiency").get<double>(),
             scaling.at("worst_region").dump(), 100 * bare[0][2] / bare[1][2] / 2)
      << std::endl;
}

// The reruns are each other's load.
void pass_the_gate_under_load(const std::string& example) {
  const std::vector<std::string> command = profiled({example, "repeated-copy"});
  const Outcome baseline = Job().run(command);
  std::vector<RunningJob> reruns;
  reruns.reserve(kReruns);
  for (int run = 0; run < kReruns; ++run) reruns.push_back(Job().start(command));
  int passed = 0;
  for (const RunningJob& rerun : reruns) {
    const Outcome after = rerun.finish();
    const Outcome diff = Job().run({program("kp"), "diff", baseline.path(), after.path(),
                                    "--fail-on", "fences,copies,allocations,kernels,messages"});
    passed += diff.status == 0 ? 1 : 0;
  }
  std::cout << formatted("{} of {} unchanged reruns, all at once, pass the gate", passed, kReruns)
            << std::endl;
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) try {
  std::string example = kp::test::test_file("../examples/planted_faults");
  std::vector<std::string> chosen;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    if (kp::starts_with(word, "--program=")) {
      example = word.substr(word.find('=') + 1);
    } else {
      chosen.push_back(word);
    }
  }
  if (chosen.empty()) chosen = {"findings", "scale", "gate"};
  for (const std::string& word : chosen) {
    if (word == "findings") kp::test::count_findings(example);
    if (word == "scale") kp::test::hold_scaling_against_truth(example);
    if (word == "gate") kp::test::pass_the_gate_under_load(example);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
