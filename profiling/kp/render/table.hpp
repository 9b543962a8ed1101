// Rows of figures, as both the terminal and the page show them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/profile/call_tree.hpp"
#include "render/units.hpp"

namespace kp {

struct Table {
  struct Column {
    std::string heading;
    Unit unit;
    bool adds_up = false;
  };
  struct Row {
    std::vector<Amount> figures;
    std::string name;
    std::string suffix = {};  ///< Follows the name, and is never shortened.
    std::size_t indent = 0;
    /// Where set, rows with the most weight stay when the table is cut, in place of the first.
    double weight = 0;
    std::string source = {};
    /// The path that it is of, which it selects on the page.
    std::optional<NodeId> node = {};
    bool is_rest = false;  ///< It stands for those that were cut.
  };

  std::string title;
  std::vector<Column> columns;
  std::string name_heading;
  std::vector<Row> rows = {};
  bool is_by_label = false;  ///< A row is of all paths with the label of its `node`.

  /// One row that stands for `others`, with the sums of the columns that add up.
  Row rest_of(const std::vector<const Row*>& others) const;
  /// At most `most` rows, and one for the rest.
  Table cut(std::size_t most) const;
};

/// A cell that stays empty.
Amount no_figure();
/// As `text_of`, but empty for `no_figure()`.
std::string cell_text(const Amount& amount, Unit unit);

}  // namespace kp
