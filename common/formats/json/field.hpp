// Typed access to JSON that came from outside. A wrong value throws std::runtime_error.
#pragma once

#include <algorithm>
#include <climits>
#include <nlohmann/json.hpp>
#include <optional>

#include "runtime/base/text.hpp"

namespace kp::checked_json {

using Json = nlohmann::json;

inline constexpr double kLargestNumber = 1.8e19;

[[noreturn]] inline void fail(const std::string& cause) { throw std::runtime_error(cause); }

/// A value with its name, so that each complaint can say which one is wrong.
class Field {
 public:
  Field(const Json& value, const char* name) : value_(&value), name_(name) {}

  std::optional<Field> find(const char* name) const {
    expect(value_->is_object(), "an object");
    const auto found = value_->find(name);
    if (found == value_->end() || found->is_null()) return std::nullopt;
    return Field(*found, name);
  }
  Field operator[](const char* name) const {
    const std::optional<Field> found = find(name);
    if (!found) fail(formatted(R"("{}" is missing from "{}")", name, name_));
    return *found;
  }

  const std::string& text() const {
    expect(value_->is_string(), "a string");
    return value_->get_ref<const std::string&>();
  }
  bool flag() const {
    expect(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }
  double number(double least = 0, double most = kLargestNumber) const {
    expect(value_->is_number(), "a number");
    const auto number = value_->get<double>();
    expect(number >= least && number <= most, "in range");
    return number;
  }
  std::uint64_t count(double most = kLargestNumber) const {
    const double number = this->number(0, most);
    if (value_->is_number_unsigned()) return value_->get<std::uint64_t>();
    return static_cast<std::uint64_t>(number);
  }
  int small_count() const { return static_cast<int>(count(INT_MAX)); }

  /// The value of `Enum` whose place in `names` the text has.
  template <class Enum, class Names>
  Enum one_of(const Names& names) const {
    const auto* found = std::find(names.begin(), names.end(), text());
    expect(found != names.end(), "a known word");
    return static_cast<Enum>(found - names.begin());
  }

  std::vector<Field> items() const {
    expect(value_->is_array(), "an array");
    std::vector<Field> all;
    all.reserve(value_->size());
    for (const Json& item : *value_) all.emplace_back(item, name_);
    return all;
  }
  std::pair<double, double> pair() const {
    const std::vector<Field> both = items();
    expect(both.size() == 2, "a pair");
    return {both[0].number(), both[1].number()};
  }
  std::vector<std::string> texts() const {
    std::vector<std::string> all;
    for (const Field& item : items()) all.push_back(item.text());
    return all;
  }
  std::vector<int> small_counts() const {
    std::vector<int> all;
    for (const Field& item : items()) all.push_back(item.small_count());
    return all;
  }
  template <class Take>
  void for_each_entry(Take take) const {
    expect(value_->is_object(), "an object");
    for (const auto& entry : value_->items()) take(entry.key(), Field(entry.value(), name_));
  }

  void expect(bool holds, const char* what) const {
    if (!holds) fail(formatted(R"("{}" is not {})", name_, what));
  }

 private:
  const Json* value_;
  const char* name_;
};

/// Parses a file that may be large, in linear time.
Json parse(std::string_view text);

/// Refuses all but version 1 of `format`. `what` ends the sentence "it is not".
inline void expect_format(const Json& document, std::string_view format, const char* what) {
  if (!document.is_object() || document.value("format", Json()) != format)
    fail(formatted("it is not {}", what));
  if (const std::uint64_t version = Field(document, "the file")["version"].count(); version > 1)
    fail(formatted("it has format version {}, and this release reads up to 1; use a newer one",
                   version));
}

/// Parses a small file, and checks its format.
inline Json versioned_document(std::string_view text, const char* format, const char* what) {
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth < 8;
  };
  Json document = Json::parse(text, is_shallow, false);
  expect_format(document, format, what);
  return document;
}

}  // namespace kp::checked_json
