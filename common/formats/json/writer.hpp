#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/base/text.hpp"

namespace kp {

/// Writes JSON in order without building a document, which would triple a large profile's memory
/// inside the user's process. It measured a third of nlohmann::json's time (own_parts).
class JsonWriter {
 public:
  JsonWriter& key(std::string_view name) {
    separate();
    text_.append(json_string(name)).push_back(':');
    needs_comma_ = false;
    return *this;
  }

  template <class T>
  JsonWriter& value(const T& item) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::isfinite(item) ? raw(formatted("{}", item)) : null();
    } else if constexpr (std::is_arithmetic_v<T>) {
      return raw(formatted("{}", item));
    } else {
      return raw(json_string(item));
    }
  }
  /// For a position or a size on the page: it needs few digits, and there are many.
  JsonWriter& brief(double item) {
    return raw(formatted("{:.5g}", std::isfinite(item) ? item : 0));
  }
  /// For text that is JSON already.
  JsonWriter& document(std::string_view json) { return raw(json); }
  JsonWriter& null() { return raw("null"); }

  template <class T>
  JsonWriter& field(std::string_view name, const T& item) {
    return key(name).value(item);
  }

  template <class Fill>
  JsonWriter& object(Fill fill) {
    return enclosed("{", '}', fill);
  }

  /// An array of whatever values `fill` writes.
  template <class Fill>
  JsonWriter& tuple(Fill fill) {
    return enclosed("[", ']', fill);
  }

  template <class Items, class Write>
  JsonWriter& array(const Items& items, Write write) {
    return enclosed("[", ']', [&] {
      for (const auto& item : items) write(item);
    });
  }
  template <class Items>
  JsonWriter& array(const Items& items) {
    return array(items, [&](const auto& item) { value(item); });
  }

  /// An array with an object for each item, each on a line of its own.
  template <class Items, class Fill>
  JsonWriter& objects(const Items& items, Fill fill) {
    return array(items, [&](const auto& item) { enclosed("\n{", '}', [&] { fill(item); }); });
  }

  template <class Map>
  JsonWriter& map(const Map& entries) {
    return object([&] {
      for (const auto& [name, item] : entries) field(name, item);
    });
  }

  std::string take() { return std::move(text_) + '\n'; }

 private:
  void separate() {
    if (needs_comma_) text_ += ',';
  }
  JsonWriter& raw(std::string_view token) {
    separate();
    text_ += token;
    needs_comma_ = true;
    return *this;
  }
  template <class Fill>
  JsonWriter& enclosed(std::string_view open, char close, Fill fill) {
    raw(open);
    needs_comma_ = false;
    fill();
    text_ += close;
    needs_comma_ = true;
    return *this;
  }

  std::string text_;
  bool needs_comma_ = false;
};

}  // namespace kp
