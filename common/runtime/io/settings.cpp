#include "runtime/io/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace kp {
namespace {

bool is_flag(std::string_view word) { return starts_with(word, "--"); }

std::string_view flag_name(std::string_view word) { return word.substr(0, word.find('=')); }

std::optional<int> parse_rank(std::string_view text) {
  text = trimmed(text);
  int rank = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rank);
  if (error != std::errc() || end != text.data() + text.size() || rank < 0) return std::nullopt;
  return rank;
}

struct Given {
  std::string source;
  std::string value;
};

std::optional<Given> given(const Setting& setting, const std::vector<std::string>& arguments) {
  const std::string flag = setting.flag();
  const bool is_switch = setting.type == Setting::Type::flag;
  for (auto word = arguments.rbegin(); word != arguments.rend(); ++word) {
    if (*word == flag) return Given{flag, is_switch ? "1" : ""};
    if (flag_name(*word) == flag) return Given{flag, word->substr(flag.size() + 1)};
  }
  const auto bare = std::find_if_not(arguments.begin(), arguments.end(), is_flag);
  if (setting.positional && bare != arguments.end()) {
    return Given{"the tool argument for " + flag, *bare};
  }
  if (auto value = setting.from_environment()) return Given{setting.variable, std::move(*value)};
  return std::nullopt;
}

}  // namespace

std::string Setting::flag() const {
  std::string_view name = variable;
  for (const std::string_view prefix : {"KOKKOS_TOOLS_", "KOKKOSP_", "KOKKOS_"}) {
    if (starts_with(name, prefix)) name.remove_prefix(prefix.size());
  }
  std::string word = "--" + lower_case(name);
  std::replace(word.begin(), word.end(), '_', '-');
  return word;
}

std::string Setting::accepted() const {
  switch (type) {
    case Type::flag:
      return "1/0, on/off, true/false or yes/no";
    case Type::presence:
      return "any value";
    case Type::character:
      return "one character";
    case Type::percent:
      return "a percentage from 0 to 100, such as 0.5";
    case Type::text:
      return check != nullptr ? form : "text";
    case Type::integer:
    case Type::number:
      break;
  }
  std::string text = type == Type::integer ? "a whole number" : "a number";
  if (least > -kNoLimit) append(text, " from {}", least);
  if (most < kNoLimit) append(text, " to {}", most);
  return text;
}

std::string Setting::help_entry() const {
  std::string entry = formatted("  {}, {}{}\n      {}\n      Takes {}", variable, flag(),
                                positional ? ", or a bare argument" : "", help, accepted());
  if (*fallback != '\0') append(entry, "; default {}", fallback);
  return entry + ".\n";
}

std::optional<double> Setting::read(std::string_view value) const {
  if (type == Type::flag) {
    const std::string word = lower_case(value);
    if (word == "on" || word == "true" || word == "yes") return 1;
    if (word == "off" || word == "false" || word == "no") return 0;
  }
  if (type == Type::percent && ends_with(value, "%")) value.remove_suffix(1);
  const std::optional<double> number = parse_number(trimmed(value));
  const bool whole = type == Type::flag || type == Type::integer;
  if (number && whole && *number != std::floor(*number)) return std::nullopt;
  return number;
}

bool Setting::accepts(std::string_view value) const {
  if (type == Type::presence || type == Type::character) return true;
  if (type == Type::text) return check == nullptr || check(value);
  const std::optional<double> number = read(value);
  return number && *number >= least && *number <= most;
}

std::optional<std::string> Setting::from_environment() const {
  const char* raw = std::getenv(variable);
  if (raw == nullptr) return std::nullopt;
  std::string_view value = type == Type::character ? raw : trimmed(raw);
  if (value.size() >= 2 && value.front() == value.back() && contains("\"'", value.substr(0, 1))) {
    value = value.substr(1, value.size() - 2);
  }
  if (value.empty() && type != Type::presence) return std::nullopt;
  return std::string(value);
}

std::string help_for(std::string_view heading, const SettingList& settings) {
  std::string text = formatted("\n{}\n", heading);
  for (const Setting* setting : settings) text += setting->help_entry();
  return text;
}

std::optional<std::vector<std::pair<int, int>>> parse_rank_list(std::string_view text) {
  std::vector<std::pair<int, int>> ranges;
  for (const std::string& piece : split(text, ",;")) {
    const std::size_t dash = piece.find('-');
    const std::optional<int> first = parse_rank(piece.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_rank(piece.substr(dash + 1));
    if (!first || !last || *last < *first) return std::nullopt;
    ranges.emplace_back(*first, *last);
  }
  if (ranges.empty()) return std::nullopt;
  return ranges;
}

std::optional<std::string> Settings::stray_argument(const SettingList& known) const {
  auto bare_words = std::count_if(known.begin(), known.end(),
                                  [](const Setting* setting) { return setting->positional; });
  for (const std::string& word : arguments_) {
    const auto takes_it = [&](const Setting* setting) {
      return setting->flag() == flag_name(word);
    };
    if (is_flag(word) ? std::none_of(known.begin(), known.end(), takes_it) : bare_words-- <= 0) {
      return word;
    }
  }
  return std::nullopt;
}

std::string Settings::text(const Setting& setting) const {
  const std::optional<Given> found = given(setting, arguments_);
  if (!found) return setting.fallback;
  if (setting.type == Setting::Type::presence) return "1";
  if (!found->value.empty() && setting.accepts(found->value)) return found->value;

  std::string instead = setting.fallback;
  if (setting.type == Setting::Type::percent) {
    if (const auto number = setting.read(found->value)) {
      instead = formatted("{}", std::clamp(*number, setting.least, setting.most));
    }
  }
  warnings_.warn(setting.variable, "{} is {}, but it takes {}; {}.", found->source,
                 in_quotes(found->value), setting.accepted(),
                 instead.empty() ? "ignoring it" : "using " + instead);
  return instead;
}

std::optional<double> Settings::number(const Setting& setting) const {
  return setting.read(text(setting));
}

}  // namespace kp
