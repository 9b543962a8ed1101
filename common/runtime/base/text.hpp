// Formatting and parsing that never depend on the program's locale or stream flags.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

template <class FormatString>
fmt::string_view text_of_pattern(const FormatString& pattern) {
#if FMT_VERSION >= 100000  // `get` came with 10, and 12 deprecates the conversion.
  return pattern.get();
#else
  return pattern;
#endif
}

void append_formatted(std::string& out, fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
void append(std::string& out, fmt::format_string<const Args&...> pattern, const Args&... args) {
  append_formatted(out, text_of_pattern(pattern), fmt::make_format_args(args...));
}

template <class... Args>
std::string formatted(fmt::format_string<const Args&...> pattern, const Args&... args) {
  std::string out;
  append(out, pattern, args...);
  return out;
}

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}
inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string joined(const std::vector<std::string>& pieces, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view part, std::string_view by);

/// A finite decimal number that fills all of `text`.
std::optional<double> parse_number(std::string_view text);

/// Spells control characters as `\n` or `\x1b`, so that a label stays on its line and cannot
/// drive a terminal.
void append_printable(std::string& out, std::string_view label);
std::string printable(std::string_view label);

/// A label for a message: printable, in quotes, and cut if very long.
std::string in_quotes(std::string_view label);

/// Percent-encodes what is unsafe in a file name; distinct texts stay distinct.
std::string file_name_part(std::string_view text);

/// A JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

/// What `errno` value `error` means.
std::string error_text(int error);

}  // namespace kp
