// Cells of CSV. Users' text is quoted, and what is unknown is empty.
#pragma once

#include <cmath>
#include <type_traits>

#include "render/units.hpp"
#include "runtime/base/text.hpp"

namespace kp {

// A spreadsheet would run a cell that starts like a formula; an apostrophe makes it text.
inline std::string csv_cell(std::string_view label) {
  const std::string text = printable(label);
  const std::string_view start = trimmed(text).substr(0, 1);
  const bool is_formula = !start.empty() && contains("=+-@", start);
  return formatted("\"{}{}\"", is_formula ? "'" : "", replace_all(text, "\"", "\"\""));
}

inline std::string csv_cell(const Amount& amount) {
  return amount.is_known() && !std::isnan(amount.value) ? formatted("{}", amount.value) : "";
}

template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
std::string csv_cell(Number number) {
  if constexpr (std::is_floating_point_v<Number>) return csv_cell(Amount{number});
  return formatted("{}", number);
}

template <class... Cells>
std::string csv_cells(const Cells&... cells) {
  return joined({csv_cell(cells)...}, ",");
}

}  // namespace kp
