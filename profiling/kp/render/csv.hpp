// Tables as CSV. Users' text is quoted, and what is unknown is empty.
#pragma once

#include <map>
#include <type_traits>
#include <vector>

#include "figures/amount.hpp"
#include "runtime/base/tags.hpp"
#include "runtime/base/text.hpp"

namespace kp {

/// One of our own words, which needs no quotes.
struct BareWord {
  std::string_view text;
};

class Csv {
 public:
  /// `fixed` are the headings of the columns that every row has, between commas.
  explicit Csv(std::string fixed) : headings_(std::move(fixed)) {}

  template <class... Cells>
  void add_row(const Cells&... cells) {
    rows_.push_back({tags_.size() - 1});
    add(cells...);
  }
  /// To the latest row.
  template <class... Cells>
  void add(const Cells&... cells) {
    std::string& row = rows_.back().fixed;
    append(row, "{}{}", row.empty() ? "" : ",", joined({cell(cells)...}, ","));
  }
  /// In the latest row, a column that comes after the fixed ones. Other rows may lack it.
  void set(const std::string& heading, const Amount& value);
  /// Each tag is a column, after all others.
  void tag_next_rows(Tags tags) { tags_.push_back(std::move(tags)); }

  std::string text() const;

 private:
  struct Row {
    std::size_t tags;
    std::string fixed = {};
    std::vector<std::pair<std::size_t, Amount>> further = {};
  };

  static void add_heading(std::string& headings, std::string name);
  static std::string cell(std::string_view label);
  static std::string cell(const Amount& amount);
  static std::string cell(BareWord word) { return std::string(word.text); }
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  static std::string cell(Number number) {
    return formatted("{}", number);
  }

  std::string headings_;
  std::map<std::string, std::size_t> further_;
  std::vector<Tags> tags_{1};
  std::vector<Row> rows_;
};

}  // namespace kp
