#include "render/csv.hpp"

#include <algorithm>
#include <locale>
#include <set>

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

void Csv::add_heading(std::string& headings, std::string name) {
  const auto is_plain = [](char it) {
    return it == '_' || std::isalnum(it, std::locale::classic());
  };
  const auto written = [&] {
    return std::all_of(name.begin(), name.end(), is_plain) ? name : cell(name);
  };
  while (contains(',' + headings + ',', ',' + written() + ',')) name += '_';
  headings += ',' + written();
}

void Csv::set(const std::string& heading, const Amount& value) {
  const auto [column, is_new] = further_.try_emplace(heading, further_.size());
  if (value.is_known()) rows_.back().further.emplace_back(column->second, value);
  if (is_new) add_heading(headings_, heading);
}

std::string Csv::text() const {
  std::set<std::string> tag_names;
  for (const Tags& tags : tags_) {
    for (const auto& tag : tags) tag_names.insert(tag.first);
  }
  std::string out = headings_;
  for (const std::string& name : tag_names) add_heading(out, name);
  out += '\n';
  for (const Row& row : rows_) {
    std::vector<std::string> cells(further_.size() + 1);
    cells[0] = row.fixed;
    for (const auto& [column, value] : row.further) cells[column + 1] = cell(value);
    const Tags& tags = tags_[row.tags];
    for (const std::string& name : tag_names)
      cells.push_back(tags.count(name) != 0 ? cell(tags.at(name)) : "");
    append(out, "{}\n", joined(cells, ","));
  }
  return out;
}

}  // namespace kp
