// What the user's flags say, and the checks of their values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "inputs/problems.hpp"
#include "runtime/io/settings.hpp"

namespace kp {

inline constexpr const char* kDefaultFolder = "kp-results";

struct RunOptions {
  std::vector<std::string> command;
  std::vector<std::string> tags;
  std::string tools;
  std::string folder;
  std::string kokkos;  ///< A release number; empty to find out.
  std::uint64_t sample = 0;
  std::string overhead;             ///< A percentage; empty for the default.
  std::string summary_time = "10";  ///< In seconds.
  bool exact = false;
  bool counters = false;
  bool trace = false;
  bool no_mpi = false;
  bool no_guards = false;
  bool races = false;
  bool no_lines = false;
  bool hotspots = false;
};

/// Throws, and calls the setting `name`, unless it takes `value`.
inline void require_accepted(const char* name, const Setting& setting, const std::string& value) {
  if (!setting.accepts(value))
    fail("{} is {}, but it takes {}", name, in_quotes(value), setting.accepted());
}

/// The value of `option`: 10 for `10%`. Throws if it is none, or could be meant as a fraction.
inline double percentage_in(std::string_view option, const std::string& text) {
  constexpr Setting kPercentage{"", Setting::Type::percent, "", ""};
  const std::optional<double> percent = kPercentage.read(trimmed(text));
  if (!percent || *percent < 0) {
    fail("{} is {}, but it takes a percentage such as 10% or 2.5%", option, in_quotes(text));
  }
  if (*percent > 0 && *percent < 1 && !contains(text, "%")) {
    fail("{0} {1} may mean {1}% or {2:g}%; write the one you mean", option, *percent,
         *percent * 100);
  }
  return *percent;
}

}  // namespace kp
