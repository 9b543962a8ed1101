#include "render/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"

namespace kp {

Amount no_figure() { return {std::numeric_limits<double>::quiet_NaN()}; }

std::string cell_text(const Amount& amount, Unit unit) {
  return std::isnan(amount.value) ? "" : text_of(amount, unit);
}

Table::Row Table::rest_of(const std::vector<const Row*>& others) const {
  Row rest{std::vector(columns.size(), no_figure()),
           formatted("({} more)", count_text(static_cast<double>(others.size())))};
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!columns[column].adds_up) continue;
    Amount sum;
    for (const Row* row : others) {
      sum.value += row->figures[column].value;
      if (row->figures[column].is_estimate()) sum.basis = Amount::Basis::estimated;
    }
    rest.figures[column] = sum;
  }
  if (!columns[0].adds_up) {  // These rows may lie within each other.
    const auto is_less = [](const Row* a, const Row* b) {
      return a->figures[0].value < b->figures[0].value;
    };
    const Amount& largest = (*std::max_element(others.begin(), others.end(), is_less))->figures[0];
    rest.name.insert(rest.name.size() - 1, ", none above " + text_of(largest, columns[0].unit));
  }
  rest.is_rest = true;
  return rest;
}

Table Table::cut(std::size_t most) const {
  if (rows.size() <= most) return *this;
  std::vector<const Row*> order;
  order.reserve(rows.size());
  for (const Row& row : rows) order.push_back(&row);
  sort_largest_first(order, [](const Row* row) { return row->weight; });
  const auto first_left_out = order.begin() + static_cast<std::ptrdiff_t>(most);
  std::sort(order.begin(), first_left_out);
  Table shorter{title, columns, name_heading, {}, is_by_label};
  for (auto row = order.begin(); row != first_left_out; ++row) shorter.rows.push_back(**row);
  shorter.rows.push_back(rest_of({first_left_out, order.end()}));
  return shorter;
}

}  // namespace kp
