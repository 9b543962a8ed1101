#include "render/table.hpp"

#include <algorithm>

#include "runtime/base/text.hpp"

namespace kp {

Cell Cell::index(const Amount& number) {
  return {number.is_known() ? formatted("{:.0f}", number.value) : "?", number.value};
}

std::string Table::text_at(const Row& row, std::size_t column) const {
  const Cell& cell = row.figures[column];
  return cell.text ? *cell.text : std::isnan(cell.value) ? "" : text_of(cell, columns[column].unit);
}

void Table::sort() {
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.figures[0].value > b.figures[0].value;
  });
}

Table::Row Table::rest_of(const std::vector<Row>& others) const {
  Row rest{std::vector<Cell>(columns.size(), kNoFigure),
           formatted("({} more)", count_text(static_cast<double>(others.size())))};
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!columns[column].adds_up) continue;
    Amount sum = kUnknown;
    bool is_estimate = false;
    for (const Row& row : others) {
      sum = {sum.value + row.figures[column].value, std::min(sum.basis, row.figures[column].basis)};
      is_estimate = is_estimate || row.figures[column].is_estimate();
    }
    rest.figures[column] = {sum.value,
                            is_estimate ? std::max(sum.basis, Basis::estimated) : sum.basis};
  }
  if (!columns[0].adds_up) {  // These rows may lie within each other.
    const auto is_less = [](const Row& a, const Row& b) {
      return a.figures[0].value < b.figures[0].value;
    };
    const Row& largest = *std::max_element(others.begin(), others.end(), is_less);
    rest.name.insert(rest.name.size() - 1, ", none above " + text_at(largest, 0));
  }
  rest.is_rest = true;
  return rest;
}

void Table::cut(std::size_t most) {
  if (rows.size() <= most) return;
  const auto first_left_out = rows.begin() + static_cast<std::ptrdiff_t>(most);
  Row rest = rest_of({std::move_iterator(first_left_out), std::move_iterator(rows.end())});
  rows.resize(most);
  rows.push_back(std::move(rest));
}

}  // namespace kp
