#include "render/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <locale>
#include <map>

#include "render/names.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr std::size_t kNarrowestName = 24;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Shortens the sources to what a terminal of `width` can spare, and returns the room they take.
std::size_t fit_sources(std::vector<Grid::Row>& rows, std::size_t width) {
  constexpr std::size_t kNarrowestWithSources = 72;
  std::size_t widest = 0;
  for (Grid::Row& row : rows) {
    row.source = width < kNarrowestWithSources ? "" : shortened(row.source, width / 3);
    widest = std::max(widest, width_of(row.source));
  }
  if (widest == 0) return 0;
  rows[0].source = "source";
  return 2 + std::max(widest, rows[0].source.size());
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(letter, std::locale::classic()) || contains("/._-", {&letter, 1});
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) return word;
  return formatted("'{}'", replace_all(word, "'", R"('\'')"));
}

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
  if (!text_.empty()) text_ += '\n';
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

void Terminal::table(const Table& table, std::size_t most) {
  if (table.rows.empty()) return;
  Grid cells;
  for (const Table::Column& column : table.columns) cells.headings.push_back(column.heading);
  cells.headings.push_back(table.name_heading);
  for (Table::Row& row : table.cut(most).rows) {
    Grid::Row& added = cells.rows.emplace_back(Grid::Row{
        {}, std::move(row.name), std::move(row.suffix), row.indent, std::move(row.source)});
    for (std::size_t column = 0; column < table.columns.size(); ++column)
      added.cells.push_back(cell_text(row.figures[column], table.columns[column].unit));
  }
  heading(table.title);
  grid(std::move(cells));
}

void Terminal::grid(Grid grid) {
  grid.rows.insert(grid.rows.begin(),
                   {{grid.headings.begin(), grid.headings.end() - 1}, grid.headings.back()});

  // On a narrow terminal the later figures give way to the names.
  std::vector<std::size_t> widths;
  std::size_t used = 2 + fit_sources(grid.rows, width_);
  for (std::size_t column = 0; column + 1 < grid.headings.size(); ++column) {
    std::size_t widest = 0;
    for (const Grid::Row& row : grid.rows) widest = std::max(widest, width_of(row.cells[column]));
    if (used + widest + 2 + kNarrowestName > width_) break;
    widths.push_back(widest);
    used += widest + 2;
  }
  const std::size_t room = width_ - used;
  std::map<std::size_t, std::vector<std::size_t>> rows_by_width;
  for (std::size_t i = 0; i < grid.rows.size(); ++i) {
    Grid::Row& row = grid.rows[i];
    row.indent = std::min(row.indent, room / 3);
    if (row.indent + row.suffix.size() + kNarrowestName / 2 > room) row.suffix.clear();
    rows_by_width[room - row.indent - row.suffix.size()].push_back(i);
  }
  for (const auto& [width, rows] : rows_by_width) {
    std::vector<std::string> names;
    for (const std::size_t i : rows) names.push_back(grid.rows[i].name);
    names = shortened_apart(names, width);
    for (std::size_t i = 0; i < rows.size(); ++i) grid.rows[rows[i]].name = std::move(names[i]);
  }

  std::size_t widest_name = 0;
  for (Grid::Row& row : grid.rows) {
    row.name = std::string(row.indent, ' ') + row.name + printable(row.suffix);
    widest_name = std::max(widest_name, width_of(row.name));
  }
  for (const Grid::Row& row : grid.rows) {
    std::string text;
    for (std::size_t column = 0; column < widths.size(); ++column)
      text +=
          std::string(2 + widths[column] - width_of(row.cells[column]), ' ') + row.cells[column];
    text += "  " + row.name;
    if (!row.source.empty())
      text += std::string(2 + widest_name - width_of(row.name), ' ') + row.source;
    line(text, &row == grid.rows.data() ? Style::faint : Style::plain);
  }
}

}  // namespace kp
