// A setting is declared once; its flag, its checks and its help line follow from that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

}  // namespace kp
