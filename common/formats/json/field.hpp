// Typed access to JSON that came from outside. A wrong value throws std::runtime_error.
#pragma once

#include <rapidjson/fwd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kp::json {

inline constexpr double kLargestNumber = 1.8e19;

/// A value with its name, so that each complaint can say which one is wrong.
class Field {
 public:
  Field(const rapidjson::Value& value, std::string_view name) : value_(&value), name_(name) {}

  /// Nothing if it is absent or null.
  std::optional<Field> find(std::string_view name) const;
  Field operator[](std::string_view name) const;

  std::string_view text() const;
  bool flag() const;
  double number(double least = 0, double most = kLargestNumber) const;
  std::uint64_t count(double most = kLargestNumber) const;
  int small_count() const { return static_cast<int>(count(INT_MAX)); }
  /// Of an array.
  std::size_t size() const;
  Field item(std::size_t index) const;
  std::vector<Field> items() const;

  std::vector<std::pair<std::string_view, Field>> entries() const;

  /// The value of `Enum` whose place in `names` the text has.
  template <class Enum, class Names>
  Enum one_of(const Names& names) const {
    const auto* found = std::find(names.begin(), names.end(), text());
    expect(found != names.end(), "a known word");
    return static_cast<Enum>(found - names.begin());
  }

  void expect(bool holds, const char* what) const {
    if (!holds) refuse(what);
  }

 private:
  [[noreturn]] void refuse(const char* what) const;

  const rapidjson::Value* value_;
  std::string_view name_;
};

/// What a file says of itself in its keys `format` and `version`.
struct Format {
  std::string_view name;
  int version;       ///< The latest.
  const char* what;  ///< It ends the sentence "it is JSON, but not".
};

using Keys = std::vector<std::string_view>;

class Document {
 public:
  /// Takes linear time. Refuses other formats, and later versions.
  Document(std::string text, const Format& format);
  /// Keeps only `keys`, wherever they stand, and reads no further than the last of them. A file
  /// that starts with an object or array under none of these or `other_keys` is refused at once.
  Document(std::istream& file, const Format& format, const Keys& keys, const Keys& other_keys);

  Field root() const;

 private:
  void check(const Format& format) const;

  std::shared_ptr<std::string> text_;  // Strings are decoded where they stand.
  std::shared_ptr<rapidjson::Document> values_;
};

}  // namespace kp::json
