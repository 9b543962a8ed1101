#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "render/document.hpp"
#include "render/names.hpp"

namespace kp {
namespace {

constexpr std::size_t kNarrowestName = 24;
constexpr std::string_view kBold = "1";
constexpr std::string_view kAlert = "1;33";
constexpr std::string_view kFaint = "2";

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A row's source as a name that may be shortened, and what follows it, which may not.
struct SourceParts {
  std::string name, rest;
};

/// Keeps as many whole places of `a.cpp:1, 2, b.cpp:3 and 4 more` as fit, and counts the others.
SourceParts first_places(const std::string& source, std::size_t room) {
  const std::size_t more = width_of(source) > room && ends_with(source, " more")
                               ? source.rfind(" and ")
                               : std::string::npos;
  std::string list = source.substr(0, more);
  double left_out = 0;
  if (more != std::string::npos)
    left_out = parse_number(split(source.substr(more), " ")[1]).value_or(0);
  const auto count = [&] { return left_out > 0 ? formatted(" +{:.0f}", left_out) : ""; };
  for (; width_of(list + count()) > room && contains(list, ", "); ++left_out)
    list.resize(list.rfind(", "));
  std::size_t number = list.find_last_not_of("0123456789");
  if (number == std::string::npos || list[number] != ':')
    number = std::min(list.rfind("+0x"), list.size());
  return {list.substr(0, number), list.substr(number) + count()};
}

/// Shortens the sources to what a terminal of `width` can spare, and returns the room they take.
std::size_t fit_sources(std::vector<Table::Row>& rows, std::size_t width) {
  constexpr std::size_t kNarrowestWithSources = 72;
  const std::size_t room = width / 3;
  std::vector<std::string> names;
  std::vector<std::size_t> widths;
  names.reserve(rows.size());
  widths.reserve(rows.size());
  for (Table::Row& row : rows) {
    SourceParts parts =
        first_places(width < kNarrowestWithSources ? "" : printable(row.source), room);
    names.push_back(std::move(parts.name));
    widths.push_back(room - std::min(width_of(parts.rest), room - kNarrowestName / 3));
    row.source = std::move(parts.rest);
  }
  names = shortened_apart(names, widths);
  std::size_t widest = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].source.insert(0, names[i]);
    widest = std::max(widest, width_of(rows[i].source));
  }
  if (widest == 0) return 0;
  rows[0].source = "source";
  return 2 + std::max(widest, rows[0].source.size());
}

/// Makes each name whole, with its indent and suffix, within `room`. Returns the widest's width.
std::size_t fit_names(std::vector<Table::Row>& rows, std::size_t room) {
  std::vector<std::string> names;
  std::vector<std::size_t> widths;
  names.reserve(rows.size());
  widths.reserve(rows.size());
  for (Table::Row& row : rows) {
    row.indent = std::min(row.indent, room / 3);
    if (row.indent + row.suffix.size() + kNarrowestName / 2 > room) row.suffix.clear();
    names.push_back(row.name);
    widths.push_back(room - row.indent - row.suffix.size());
  }
  names = shortened_apart(names, widths);
  std::size_t widest = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].name = std::string(rows[i].indent, ' ') + names[i] + printable(rows[i].suffix);
    widest = std::max(widest, width_of(rows[i].name));
  }
  return widest;
}

class Terminal {
 public:
  explicit Terminal(int descriptor)
      : has_colour_(isatty(descriptor) != 0 && variable("NO_COLOR").empty() &&
                    variable("TERM") != "dumb") {
    winsize size{};
    const double detected =
        ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
    width_ = static_cast<std::size_t>(
        std::clamp(parse_number(variable("COLUMNS")).value_or(detected), 40.0, 1000.0));
  }

  std::string draw(const Document& document) {
    bool is_after_title = false;
    for (const auto& [type, text, indent, table, data] : document.blocks) {
      if (type == Text::title) heading(shortened(text, width_), !is_after_title);
      if (type == Text::heading) heading(text);
      if (type == Text::paragraph) paragraph(text, "", indent);
      if (type == Text::alert) paragraph(text, kAlert, indent);
      if (type == Text::aside) paragraph(text, kFaint, indent);
      if (type == Text::command) line("  " + text, "");
      if (type == Text::listing) listing(text);
      if (type == Text::table) grid(table);
      is_after_title = type == Text::title;
    }
    return std::move(text_);
  }

 private:
  void line(std::string_view text, std::string_view style) {
    if (has_colour_ && !style.empty()) return append(text_, "\x1b[{}m{}\x1b[0m\n", style, text);
    append(text_, "{}\n", text);
  }

  void heading(std::string_view text, bool stands_apart = true) {
    if (!text_.empty() && stands_apart) text_ += '\n';
    paragraph(text, kBold, 0);
  }

  /// Wrapped at blanks; `indent` applies to all lines.
  void paragraph(std::string_view text, std::string_view style, std::size_t indent) {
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

  void listing(std::string_view text) {
    std::size_t column = 0;
    for (const char letter : formatted("  {}\n", replace_all(text, "\n", "\n  "))) {
      column = letter == '\n' ? 0 : column + width_of({&letter, 1});
      if (column <= width_) text_ += letter;
    }
  }

  void grid(Table table) {
    if (!table.title.empty()) heading(table.title);
    std::vector<Table::Row>& rows = table.rows;
    rows.insert(rows.begin(), {{}, table.name_heading});
    for (const Table::Column& column : table.columns)
      rows[0].figures.emplace_back(printable(column.heading), 0);

    // On a narrow terminal the later figures give way to the names.
    std::vector<std::size_t> widths;
    std::size_t used = 2 + fit_sources(rows, width_);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      std::size_t widest = 0;
      for (const Table::Row& row : rows)
        widest = std::max(widest, width_of(table.text_at(row, column)));
      if (used + widest + 2 + kNarrowestName > width_) break;
      widths.push_back(widest);
      used += widest + 2;
    }
    const std::size_t widest_name = fit_names(rows, width_ - used);
    for (const Table::Row& row : rows) {
      std::string text;
      for (std::size_t column = 0; column < widths.size(); ++column) {
        const std::string cell = table.text_at(row, column);
        text += std::string(2 + widths[column] - width_of(cell), ' ') + cell;
      }
      text += "  " + row.name;
      if (!row.source.empty())
        text += std::string(2 + widest_name - width_of(row.name), ' ') + row.source;
      line(text, &row == rows.data() ? kFaint : "");
    }
  }

  std::size_t width_ = 100;
  bool has_colour_;
  std::string text_;
};

}  // namespace

std::string terminal_text(const Document& document, int descriptor) {
  return Terminal(descriptor).draw(document);
}

}  // namespace kp
