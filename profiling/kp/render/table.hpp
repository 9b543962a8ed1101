// Rows of figures, as the terminal, Markdown and the page show them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "render/units.hpp"

namespace kp {

/// A figure in its column's unit, or a text with a value to sort it by.
struct Cell : Amount {
  Cell(double figure = 0, Basis how = Basis::measured) : Amount{figure, how} {}
  Cell(const Amount& amount) : Amount(amount) {}
  Cell(std::string words, double order) : Amount{order}, text(std::move(words)) {}
  Cell(const Amount& amount, Unit unit) : Amount(amount), text(text_of(amount, unit)) {}

  /// The number of a rank or a thread.
  static Cell index(const Amount& number);

  std::optional<std::string> text = {};
};

struct Table {
  struct Column {
    std::string heading;
    Unit unit = Unit::number;
    bool adds_up = false;
  };
  struct Row {
    std::vector<Cell> figures;  ///< Any beyond the columns are not shown.
    std::string name;
    std::string source = {};
    /// The path that it is of, which it selects on the page.
    std::optional<std::uint32_t> node = {};
    std::string suffix = {};  ///< Follows the name, and is never shortened.
    std::size_t indent = 0;
    bool is_rest = false;  ///< It stands for those that were cut.
  };

  std::string title;
  std::vector<Column> columns;
  std::string name_heading;
  std::vector<Row> rows = {};
  bool is_by_label = false;  ///< A row is of all paths with the label of its `node`.
  bool is_in_panel = false;  ///< The page shows a selected path's rows beside its details.

  std::string text_at(const Row& row, std::size_t column) const;
  /// By the first figure.
  void sort();
  /// One row that stands for `others`, with the sums of the columns that add up.
  Row rest_of(const std::vector<Row>& others) const;
  /// Keeps the first `most` rows, and adds one for the rest.
  void cut(std::size_t most);
};

}  // namespace kp
