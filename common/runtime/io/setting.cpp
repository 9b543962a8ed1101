#include "runtime/io/setting.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

std::optional<int> parse_rank(std::string_view text) {
  text = trimmed(text);
  int rank = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rank);
  if (error != std::errc() || end != text.data() + text.size() || rank < 0) return std::nullopt;
  return rank;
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

}  // namespace kp
