#include "views/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <locale>

#include "runtime/base/text.hpp"
#include "views/names.hpp"

namespace kp {
namespace {

constexpr std::size_t kNarrowestName = 20;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(letter, std::locale::classic()) || contains("/._-", {&letter, 1});
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) return word;
  return formatted("'{}'", replace_all(word, "'", R"('\'')"));
}

}  // namespace

Terminal::Terminal(int descriptor)
    : has_colour_(isatty(descriptor) != 0 && variable("NO_COLOR").empty() &&
                  variable("TERM") != "dumb") {
  winsize size{};
  const double detected =
      ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
  width_ = static_cast<std::size_t>(
      std::clamp(parse_number(variable("COLUMNS")).value_or(detected), 40.0, 1000.0));
}

void Terminal::line(std::string_view text, Style style) {
  constexpr std::array<const char*, 4> kCodes{"", "1", "1;33", "2"};
  if (has_colour_ && style != Style::plain) {
    append(text_, "\x1b[{}m{}\x1b[0m\n", kCodes.at(static_cast<std::size_t>(style)), text);
  } else {
    append(text_, "{}\n", text);
  }
}

void Terminal::heading(std::string_view text) {
  text_ += '\n';
  paragraph(text, Style::bold);
}

void Terminal::paragraph(std::string_view text, Style style, std::size_t indent) {
  const std::string margin(indent, ' ');
  std::string current;
  for (const std::string& whole_word : split(printable(text), " ")) {
    const std::string word = shortened(whole_word, width_ - indent);
    if (!current.empty() && indent + width_of(current) + 1 + width_of(word) > width_) {
      line(margin + current, style);
      current.clear();
    }
    current += (current.empty() ? "" : " ") + word;
  }
  line(margin + current, style);
}

void Terminal::command(const std::vector<std::string>& words) {
  std::string text = " ";
  for (const std::string& word : words) text += ' ' + shell_word(printable(word));
  line(text, Style::plain);
}

void Terminal::table(Table table, std::size_t most) {
  const std::size_t left_out = table.rows.size() - std::min(most, table.rows.size());
  table.rows.resize(table.rows.size() - left_out);
  table.rows.insert(table.rows.begin(),
                    {{table.headings.begin(), table.headings.end() - 1}, table.headings.back()});

  // On a narrow terminal the later figures give way to the names.
  std::vector<std::size_t> widths;
  std::size_t used = 2;
  for (std::size_t column = 0; column + 1 < table.headings.size(); ++column) {
    std::size_t widest = 0;
    for (const Table::Row& row : table.rows)
      widest = std::max(widest, width_of(row.figures[column]));
    if (used + widest + 2 + kNarrowestName > width_) break;
    widths.push_back(widest);
    used += widest + 2;
  }
  std::size_t deepest = 0;
  std::vector<std::string> names;
  for (const Table::Row& row : table.rows) {
    deepest = std::max(deepest, std::min(row.indent, (width_ - used) / 3));
    names.push_back(row.name);
  }
  names = shortened_apart(names, width_ - used - deepest);

  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Table::Row& row = table.rows[i];
    std::string text;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      text += std::string(2 + widths[column] - width_of(row.figures[column]), ' ') +
              row.figures[column];
    }
    line(text + std::string(2 + std::min(row.indent, deepest), ' ') + names[i],
         i == 0 ? Style::faint : Style::plain);
  }
  if (left_out > 0) line(formatted("  and {} more", left_out), Style::faint);
}

}  // namespace kp
