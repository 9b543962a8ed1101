// A setting is declared once; its flag, its checks and its help line follow from that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/tags.hpp"
#include "runtime/io/warnings.hpp"

namespace kp {

struct Setting {
  enum class Type : std::uint8_t { flag, presence, integer, number, percent, text, character };
  using Check = bool (*)(std::string_view);
  static constexpr double kNoLimit = 9007199254740992.0;  // Larger doubles skip integers.

  const char* variable;
  Type type;
  const char* fallback;  ///< Empty if the setting has no value by default.
  const char* help;
  double least = 0;
  double most = kNoLimit;
  bool positional = false;  ///< Also set by a bare word in `--kokkos-tools-args`.
  Check check = nullptr;    ///< For text: whether a value is acceptable.
  const char* form = "";    ///< What `check` accepts, in words.

  constexpr Setting(const char* name, Type kind, const char* default_value, const char* summary)
      : variable(name), type(kind), fallback(default_value), help(summary) {
    if (kind == Type::flag) most = 1;
    if (kind == Type::percent) most = 100;
  }

  /// For a flag, a wider range lets every integer but 0 mean "on".
  constexpr Setting between(double low, double high) const {
    Setting copy = *this;
    copy.least = low;
    copy.most = high;
    return copy;
  }
  constexpr Setting as_bare_word() const {
    Setting copy = *this;
    copy.positional = true;
    return copy;
  }
  constexpr Setting checked_by(Check is_acceptable, const char* accepted_form) const {
    Setting copy = *this;
    copy.check = is_acceptable;
    copy.form = accepted_form;
    return copy;
  }

  /// `--sampler-skip` for `KOKKOS_TOOLS_SAMPLER_SKIP`.
  std::string flag() const;
  /// What the setting accepts, in words.
  std::string accepted() const;
  std::string help_entry() const;

  /// The value of a flag or a number, in range or not.
  std::optional<double> read(std::string_view value) const;
  bool accepts(std::string_view value) const;

  /// The variable's value without the blanks and quotes that job scripts and `.env` files leave.
  /// Empty counts as unset, except where presence is all that matters.
  std::optional<std::string> from_environment() const;
};

using SettingList = std::vector<const Setting*>;

/// A blank line, `heading`, and each setting's help.
std::string help_for(std::string_view heading, const SettingList& settings);

/// `0-3,17` as pairs of first and last; nothing if it is malformed.
std::optional<std::vector<std::pair<int, int>>> parse_rank_list(std::string_view text);

/// The values of settings in this run: a tool argument, else the variable, else the default.
/// A bad value gets a warning and counts as unset. Tools read settings in their constructors.
class Settings {
 public:
  explicit Settings(Warnings& warnings) : warnings_(warnings) {}

  /// The words of `--kokkos-tools-args`, without the program's name.
  void set_arguments(std::vector<std::string> words) { arguments_ = std::move(words); }
  /// The first word that none of `known` takes.
  std::optional<std::string> stray_argument(const SettingList& known) const;

  bool flag(const Setting& setting) const { return number(setting).value_or(0) != 0; }
  std::optional<double> number(const Setting& setting) const;
  std::string text(const Setting& setting) const;

 private:
  Warnings& warnings_;
  std::vector<std::string> arguments_;
};

// The settings that every tool obeys.
inline constexpr Setting kOutputDir{"KOKKOS_TOOLS_OUTPUT_DIR", Setting::Type::text, "",
                                    "Folder for all files, made if missing; else the working one."};
inline constexpr Setting kRunId{"KOKKOS_TOOLS_RUN_ID", Setting::Type::text, "",
                                "Programs that share this name are one run; kp run sets it."};
inline constexpr Setting kTags =
    Setting{"KOKKOS_TOOLS_TAGS", Setting::Type::text, "",
            "Names and values to store in the profile; kp run --tag adds to them."}
        .checked_by([](std::string_view text) { return parse_tag_list(text).has_value(); },
                    "tags between commas, such as commit=abc123,branch=main");
inline constexpr Setting kOverhead =
    Setting{"KOKKOS_TOOLS_OVERHEAD", Setting::Type::percent, "",
            "The share of the run that the tools may cost; unset or 100, everything is timed."}
        .between(0.01, 100);
inline constexpr Setting kGlobalFences =
    Setting{"KOKKOS_TOOLS_GLOBALFENCES", Setting::Type::flag, "",
            "Forces fences on or off; unset, only asynchronous back ends are fenced."}
        .between(-Setting::kNoLimit, Setting::kNoLimit);
inline constexpr Setting kRanks =
    Setting{"KOKKOS_TOOLS_RANKS", Setting::Type::text, "", "The only ranks that print and write."}
        .checked_by([](std::string_view text) { return parse_rank_list(text).has_value(); },
                    "ranks and ranges, such as 0-3,17");
inline constexpr Setting kSelect{"KOKKOS_TOOLS_SELECT", Setting::Type::text, "",
                                 "The tools that libkokkostools.so runs, between semicolons."};

inline constexpr Setting kCycleCounter{"KOKKOS_TOOLS_CYCLE_COUNTER", Setting::Type::flag, "on",
                                       "Lets the cycle counter stand in for the steady clock "
                                       "between events that come close together."};
inline constexpr Setting kSignals{"KOKKOS_TOOLS_SIGNALS", Setting::Type::flag, "off",
                                  "Writes partial reports on SIGTERM, SIGINT, SIGHUP and SIGXCPU, "
                                  "and says where a crash happened."};
inline constexpr Setting kSignalDeadline =
    Setting{"KOKKOS_TOOLS_SIGNAL_DEADLINE", Setting::Type::number, "5",
            "The seconds that those reports may hold a signal back."}
        .between(0.01, 3600);
inline constexpr Setting kCheckpoint =
    Setting{"KOKKOS_TOOLS_CHECKPOINT", Setting::Type::number, "",
            "Rewrites the profile, and flushes logs, at this interval in seconds."}
        .between(0.01, 1e6);
inline constexpr Setting kAutoCheckpoint{
    "KOKKOS_TOOLS_AUTO_CHECKPOINT", Setting::Type::flag, "off",
    "Without that interval, does so often enough that a kill loses at most ten seconds or a tenth "
    "of the run."};

inline constexpr Setting kMaxPaths =
    Setting{"KOKKOS_TOOLS_MAX_PATHS", Setting::Type::integer, "100000",
            "Beyond this many call paths, new labels that differ only in numbers count as one."}
        .between(1, 2e9);

inline SettingList common_settings() {
  return {&kOutputDir,      &kRunId,        &kTags,    &kGlobalFences,   &kRanks,
          &kSelect,         &kCycleCounter, &kSignals, &kSignalDeadline, &kCheckpoint,
          &kAutoCheckpoint, &kMaxPaths,     &kOverhead};
}

}  // namespace kp
