// Headings, paragraphs and tables that fit a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "render/table.hpp"

namespace kp {

/// A table whose cells are text already.
struct Grid {
  struct Row {
    std::vector<std::string> cells;
    std::string name;
    std::string suffix = {};
    std::size_t indent = 0;
    std::string source = {};  ///< Where any row has one, it is a column after the names.
    // These two are for the page.
    std::vector<double> values = {};  ///< What the cells sort by.
    std::optional<NodeId> node = {};

    void add(const Amount& amount, Unit unit) { add(cell_text(amount, unit), amount.value); }
    void add(std::string text, double value) {
      cells.push_back(std::move(text));
      values.push_back(value);
    }
  };

  /// The cells' headings, then that of the names, which take the remaining width.
  std::vector<std::string> headings;
  std::vector<Row> rows = {};
};

/// Quoted where a shell needs that.
std::string shell_word(const std::string& word);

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
  /// With its title, and cut to `most` rows; nothing if it has none.
  void table(const Table& table, std::size_t most);
  void grid(Grid grid);

  std::size_t width() const { return width_; }
  const std::string& text() const { return text_; }

 private:
  void line(std::string_view text, Style style);

  std::size_t width_ = 100;
  bool has_colour_;
  std::string text_;
};

}  // namespace kp
