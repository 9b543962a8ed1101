#pragma once

#include <algorithm>

#include "support/testing.hpp"

namespace kp::test {

using Words = std::vector<std::string>;

inline Words kp_check(Words options, const Words& command) {
  options.insert(options.begin(), {program("kp"), "check", "-o", "."});
  options.emplace_back("--");
  options.insert(options.end(), command.begin(), command.end());
  return options;
}

inline bool has_cuda() { return exists("/dev/nvidiactl") && exists(test_file("gpu_scenarios")); }

/// Wide enough that no sentence is wrapped. ThreadSanitizer would sleep a second after each run.
inline Job wide_job() {
  return Job().set("COLUMNS", "1000").set("TSAN_OPTIONS", "atexit_sleep_ms=0");
}

/// The number of the first line that has `part`, in a source file of this folder.
inline std::ptrdiff_t line_with(const std::string& file, const std::string& part) {
  const Words source = lines(read(source_file("tests/view-checker/" + file)));
  const auto has_it = [&](const std::string& line) { return contains(line, part); };
  return std::find_if(source.begin(), source.end(), has_it) - source.begin() + 1;
}

/// By arithmetic, and so no NaN that was stored on purpose.
inline double made_nan() {
  const volatile double zero = 0;
  return zero / zero;  // NOLINT(misc-redundant-expression)
}

inline Words planted(Words words) {
  words.insert(words.begin(), test_file("wrong_answers"));
  return words;
}

inline Outcome check_planted(const Words& scenario, const Words& options = {}) {
  return wide_job().run(kp_check(options, planted(scenario)));
}

/// `kp check` named just one fault, with all of `parts` in what it says of it.
inline ::testing::AssertionResult finds_one(const Outcome& run, const Words& parts) {
  const std::size_t summary = run.err.find("kp check found 1 fault:");
  bool fits = run.status == 1 && summary != std::string::npos;
  for (const std::string& part : parts) fits = fits && contains(run.err.substr(summary), part);
  return ::testing::AssertionResult(fits) << "status " << run.status << '\n' << run.err;
}

inline ::testing::AssertionResult finds_nothing(const Outcome& run) {
  return ::testing::AssertionResult(run.status == 0 && contains(run.err, "found no fault."))
         << "status " << run.status << '\n'
         << run.err;
}

inline ::testing::AssertionResult refuses(const Outcome& run, const Words& parts) {
  bool fits = run.status == 2;
  for (const std::string& part : parts) fits = fits && contains(run.err, part);
  return ::testing::AssertionResult(fits) << "status " << run.status << '\n' << run.err;
}

}  // namespace kp::test
