// A run's figures in the forms that other people's dashboards read. docs/ci.md describes them.
#pragma once

#include "studies/check_summary.hpp"
#include "studies/limits.hpp"

namespace kp {

/// A time whose name stays the same from commit to commit, such as `region/solve`.
struct NamedTime {
  std::string name;
  Amount time;  ///< By the clock that did the work.
  double host_time;
  std::map<std::string, double> counters = {};
};

/// Google Benchmark's JSON. Programs with the same command and size are repetitions.
class BenchmarkFile {
 public:
  /// With its `most` longest regions, and as many kernels.
  void add(const ProgramReport& report, std::size_t most);
  bool empty() const { return by_command_.empty(); }
  std::string text() const;

 private:
  struct Repetition {
    int threads;
    std::vector<NamedTime> times;
  };

  std::map<std::string, std::string> context_;
  int processors_ = 0;
  Tags shared_tags_;
  std::map<std::string, std::vector<Repetition>> by_command_;
};

/// The lines that CTest takes from a test's output. `stem` starts each name.
std::string ctest_measurements(const ProgramReport& report, const std::vector<LimitCheck>& checks,
                               std::size_t most, const std::string& stem);
std::string ctest_measurements(const CheckSummary& summary,
                               const std::vector<check::Result>& results);

}  // namespace kp
