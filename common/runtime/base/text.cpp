#include "runtime/base/text.hpp"

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>
#include <system_error>

namespace kp {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

bool is_ascii_control(unsigned char byte) { return byte < 0x20 || byte == 0x7f; }

// Terminals obey U+0080 to U+009F too; in UTF-8 they start with this byte.
constexpr unsigned char kHighControlLead = 0xc2;
// So do the characters that turn the direction of writing, which start with this one.
constexpr unsigned char kPunctuationLead = 0xe2;

/// The code point that `text` starts with, if that reorders or breaks the line; else 0.
unsigned layout_control_at(std::string_view text) {
  const auto byte = [&](std::size_t at) { return unsigned{static_cast<unsigned char>(text[at])}; };
  if (text.size() < 3 || byte(0) != kPunctuationLead || (byte(1) & byte(2) & 0x80U) == 0) return 0;
  const unsigned point = 0x2000U | (byte(1) & 0x7fU) << 6U | (byte(2) & 0x3fU);
  const bool is_control = point == 0x200e || point == 0x200f ||
                          (point >= 0x2028 && point <= 0x202e) ||
                          (point >= 0x2066 && point <= 0x2069);
  return is_control ? point : 0;
}

bool may_need_escapes(std::string_view label) {
  unsigned found = 0;
  for (const unsigned char byte : label) {  // Branch-free, so that the compiler vectorises it.
    found |= static_cast<unsigned>(byte < 0x20) | static_cast<unsigned>(byte == 0x7f) |
             static_cast<unsigned>(byte == kHighControlLead) |
             static_cast<unsigned>(byte == kPunctuationLead);
  }
  return found != 0;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = std::tolower(letter, std::locale::classic());
  return lower;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    const std::string_view piece = trimmed(text.substr(0, end));
    if (!piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string joined(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string replace_all(std::string_view text, std::string_view part, std::string_view by) {
  std::string result;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
    result.append(text.substr(0, at)).append(by);
    text.remove_prefix(at + part.size());
  }
  return result.append(text);
}

std::optional<double> parse_number(std::string_view text) {
  std::istringstream in{std::string(text)};
  in.imbue(std::locale::classic());
  double value = 0;
  if (in >> value && in.eof() && std::isfinite(value)) return value;
  return std::nullopt;
}

void append_printable(std::string& out, std::string_view label) {
  if (!may_need_escapes(label)) {
    out += label;
    return;
  }
  for (std::size_t i = 0; i < label.size(); ++i) {
    const auto byte = static_cast<unsigned char>(label[i]);
    const auto next = static_cast<unsigned char>(i + 1 < label.size() ? label[i + 1] : 0);
    if (byte == '\n') {
      out += "\\n";
    } else if (byte == '\t') {
      out += "\\t";
    } else if (is_ascii_control(byte)) {
      append(out, "\\x{:02x}", unsigned{byte});
    } else if (byte == kHighControlLead && next >= 0x80 && next <= 0x9f) {
      append(out, "\\u{:04x}", unsigned{next});
      ++i;
    } else if (const unsigned point = layout_control_at(label.substr(i)); point != 0) {
      append(out, "\\u{:04x}", point);
      i += 2;
    } else {
      out += label[i];
    }
  }
}

std::string printable(std::string_view label) {
  std::string out;
  append_printable(out, label);
  return out;
}

std::string in_quotes(std::string_view label) {
  constexpr std::size_t kLongest = 400;
  return '"' + printable(label.substr(0, kLongest)) + (label.size() > kLongest ? "...\"" : "\"");
}

std::string file_name_part(std::string_view text) {
  std::string name;
  for (const char letter : text) {
    if (std::isalnum(letter, std::locale::classic()) || contains("._-", {&letter, 1})) {
      name += letter;
    } else {
      append(name, "%{:02X}", unsigned{static_cast<unsigned char>(letter)});
    }
  }
  return name;
}

std::string error_text(int error) { return std::generic_category().message(error); }

}  // namespace kp
