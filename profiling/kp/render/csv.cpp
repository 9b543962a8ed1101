#include "render/csv.hpp"

#include <algorithm>
#include <locale>

namespace kp {

// A spreadsheet would run a cell that starts like a formula; an apostrophe makes it text.
std::string Csv::cell(std::string_view label) {
  const std::string text = printable(label);
  const std::string_view start = trimmed(text).substr(0, 1);
  const bool is_formula = !start.empty() && contains("=+-@", start);
  return formatted("\"{}{}\"", is_formula ? "'" : "", replace_all(text, "\"", "\"\""));
}

std::string Csv::cell(const Amount& amount) {
  return amount.is_known() && !std::isnan(amount.value) ? formatted("{}", amount.value) : "";
}

void Csv::set(const std::string& heading, const Amount& value) {
  const auto [column, is_new] = further_.try_emplace(heading, further_.size());
  if (value.is_known()) rows_.back().further.emplace_back(column->second, value);
  if (!is_new) return;
  std::string name = heading;
  while (contains(',' + headings_ + ',', ',' + name + ',')) name += '_';
  const auto is_plain = [](char it) {
    return it == '_' || std::isalnum(it, std::locale::classic());
  };
  append(headings_, ",{}", std::all_of(name.begin(), name.end(), is_plain) ? name : cell(name));
}

std::string Csv::text() const {
  std::string out = headings_ + '\n';
  for (const Row& row : rows_) {
    std::vector<std::string> cells(further_.size() + 1);
    cells[0] = row.fixed;
    for (const auto& [column, value] : row.further) cells[column + 1] = cell(value);
    append(out, "{}\n", joined(cells, ","));
  }
  return out;
}

}  // namespace kp
