// Headings, paragraphs and tables that fit a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

struct Table {
  struct Row {
    std::vector<std::string> figures;
    std::string name;
    std::size_t indent = 0;
  };

  /// The figures' headings, then that of the names, which take the remaining width.
  std::vector<std::string> headings;
  std::vector<Row> rows = {};
};

class Terminal {
 public:
  enum class Style : std::uint8_t { plain, bold, alert, faint };

  /// Takes width and colour from `descriptor`, `COLUMNS` and `NO_COLOR`.
  explicit Terminal(int descriptor);

  /// After a blank line.
  void heading(std::string_view text);
  /// Wrapped at blanks; `indent` applies to all lines.
  void paragraph(std::string_view text, Style style = Style::plain, std::size_t indent = 0);
  /// A line to paste into a shell, so quoted where needed and never wrapped or shortened.
  void command(const std::vector<std::string>& words);
  /// Shows at most `most` rows, and says how many more there are.
  void table(Table table, std::size_t most);

  std::size_t width() const { return width_; }
  const std::string& text() const { return text_; }

 private:
  void line(std::string_view text, Style style);

  std::size_t width_ = 100;
  bool has_colour_;
  std::string text_;
};

}  // namespace kp
