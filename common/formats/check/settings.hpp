// The view checker's settings, which `kp check` sets and the tool reads.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/check/element.hpp"
#include "runtime/io/settings.hpp"
#include "support/pattern/pattern.hpp"

namespace kp::check {

/// Labels as users name them: each exactly or by a regular expression, between semicolons.
class Labels {
 public:
  explicit Labels(std::string_view list);
  /// What goes for a View goes for its mirror too.
  bool has(std::string_view label, Warnings& warnings) const;

 private:
  std::vector<std::string> exact_;
  std::vector<Pattern> patterns_;
};

struct TypeRule {
  Labels labels;
  Element element;
};
/// From `LABEL=TYPE`, between semicolons; nothing if one is malformed.
std::optional<std::vector<TypeRule>> parse_types(std::string_view list);

constexpr Setting text_setting(const char* variable, const char* help) {
  return {variable, Setting::Type::text, "", help};
}
constexpr Setting launch_setting(const char* variable, const char* fallback, const char* help) {
  return Setting{variable, Setting::Type::integer, fallback, help}.between(1, Setting::kNoLimit);
}

inline constexpr Setting kExcluded =
    text_setting("KOKKOS_TOOLS_CHECK_EXCLUDE",
                 "Views to leave alone: labels or regular expressions, between semicolons.");
inline constexpr Setting kMayBeInfinite = text_setting(
    "KOKKOS_TOOLS_CHECK_ALLOW_INFINITY", "Views that may hold infinities, named in the same way.");
inline constexpr Setting kTypes =
    text_setting("KOKKOS_TOOLS_CHECK_TYPES", "What Views hold, where Kokkos does not tell.")
        .checked_by([](std::string_view text) { return parse_types(text).has_value(); },
                    "LABEL=TYPE between semicolons, with double, float, int, long or pointer");
inline constexpr Setting kFill{"KOKKOS_TOOLS_CHECK_FILL", Setting::Type::flag, "on",
                               "Fills new Views with a NaN, to find reads of unwritten elements."};
inline constexpr Setting kGuards{
    "KOKKOS_TOOLS_CHECK_GUARDS", Setting::Type::flag, "on",
    "Surrounds Views with guards and canaries, to find stray accesses."};
inline constexpr Setting kRaces{"KOKKOS_TOOLS_CHECK_RACES", Setting::Type::flag, "off",
                                "Replays a few launches of each OpenMP kernel, to find races."};
/// What that needs, and nothing else does.
inline constexpr const char* kRacePreload = "libkp_race_preload.so";
inline constexpr Setting kStop{"KOKKOS_TOOLS_CHECK_STOP", Setting::Type::flag, "off",
                               "Raises SIGTRAP at the first fault, for a debugger."};
inline constexpr Setting kEveryLaunch =
    launch_setting("KOKKOS_TOOLS_CHECK_EVERY", "1", "Looks at the Views at one launch in N.");
inline constexpr Setting kFirstLaunch =
    launch_setting("KOKKOS_TOOLS_CHECK_FROM", "1", "The first launch at which it looks.");
inline constexpr Setting kLastLaunch =
    launch_setting("KOKKOS_TOOLS_CHECK_TO", "", "The last launch at which it looks.");
inline constexpr Setting kRecord =
    text_setting("KOKKOS_TOOLS_CHECK_RECORD", "A folder in which to keep a digest of the Views.");
inline constexpr Setting kAgainst =
    text_setting("KOKKOS_TOOLS_CHECK_AGAINST", "A folder with such a record, to compare with.");
inline constexpr Setting kTolerance =
    Setting{"KOKKOS_TOOLS_CHECK_TOLERANCE", Setting::Type::number, "",
            "Compares sums instead of bits, and lets them differ by this share."}
        .between(0, 1);
inline constexpr Setting kNoise{
    "KOKKOS_TOOLS_CHECK_NOISE", Setting::Type::number, "0",
    "With a tolerance, lets each element differ by this amount as well."};
inline constexpr Setting kOwnReport{"KOKKOS_TOOLS_CHECK_REPORT", Setting::Type::flag, "on",
                                    "Prints each process's faults, and what it checked."};

inline SettingList all_settings() {
  return {&kExcluded, &kMayBeInfinite, &kTypes,       &kFill,        &kGuards,
          &kRaces,    &kStop,          &kEveryLaunch, &kFirstLaunch, &kLastLaunch,
          &kRecord,   &kAgainst,       &kTolerance,   &kNoise,       &kOwnReport};
}

}  // namespace kp::check
