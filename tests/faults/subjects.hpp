#pragma once

#include "support/testing.hpp"

namespace kp::test {

/// Some tools, and how they are loaded.
struct Subject {
  std::string name;
  std::vector<std::string> tools;
  bool from_single_library = false;

  bool has(const std::string& tool) const {
    return std::count(tools.begin(), tools.end(), tool) != 0;
  }
  void drop(const std::string& tool) {
    tools.erase(std::remove(tools.begin(), tools.end(), tool), tools.end());
  }

  /// The gates are set to pass everything, and each optional file is on.
  Job job() const {
    return Job(from_single_library ? "libkokkostools.so" : joined(tools, ".so;") + ".so")
        .set("KOKKOS_TOOLS_SELECT", joined(tools, ";"))
        .with_profile()
        .set("KOKKOS_TOOLS_SAMPLER_SKIP", "0")
        .set("KOKKOS_TOOLS_FILTER_EXCLUDE", "no such label")
        .set("KOKKOS_TOOLS_TIMER_BINARY", "1")
        .set("KOKKOS_TOOLS_TIMER_JSON", "1")
        .set("PAPI_EVENTS", "perf::TASK-CLOCK");
  }
};

/// Each tool that kp_add_tool() declared, then all in a chain, then all in the single library.
inline std::vector<Subject> all_subjects() {
  std::vector<std::string> tools = split(KP_TOOLS, " ");
  std::vector<Subject> subjects;
  subjects.reserve(tools.size() + 2);
  for (const std::string& tool : tools) subjects.push_back({tool, {tool}});
  subjects.push_back({"a chain of all", tools});
  subjects.push_back({"the single library", tools, true});
  return subjects;
}

}  // namespace kp::test
