// A format is described once, as calls to an archive. `Out` then writes it, and `In` reads it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <utility>

#include "formats/json/field.hpp"
#include "formats/json/writer.hpp"

namespace kp::json {

/// For each item of a list in the file, its number in memory. An edited file may list one twice.
using Numbers = std::vector<std::uint32_t>;

class Out {
 public:
  static constexpr bool kReads = false;
  template <class T>
  using Ref = const T&;

  template <class Describe>
  static std::string text_of(const Format& format, Describe describe) {
    Out out;
    out.json_.object([&] {
      out.field("format", format.name).field("version", format.version);
      describe(out);
    });
    return out.json_.take();
  }

  /// `In` refuses a number below `least`.
  template <class T>
  Out& field(std::string_view key, const T& value, double /*least*/ = 0) {
    write(json_.key(key), value);
    return *this;
  }
  /// Left out while it is zero, false or empty.
  template <class T>
  Out& optional(std::string_view key, const T& value) {
    return value == T{} ? *this : field(key, value);
  }
  /// For scripts: it follows from the others, and is not read.
  template <class T>
  Out& derived(std::string_view key, const T& value) {
    return field(key, value);
  }
  template <class Enum, class Names>
  Out& word(std::string_view key, Enum value, const Names& names) {
    return field(key, names.at(static_cast<std::size_t>(value)));
  }
  /// Of an item that was listed earlier.
  template <class T>
  Out& index(std::string_view key, const T& value, const Numbers& /*list*/) {
    return field(key, value);
  }

  /// Whether the key is there. An optional `value` is then set.
  template <class T>
  static bool has(std::string_view /*key*/, const T& value) {
    return static_cast<bool>(value);
  }
  static void expect(std::string_view /*key*/, bool /*holds*/, const char* /*what*/) {}

  template <class Describe>
  void object(std::string_view key, Describe describe) {
    json_.key(key).object(describe);
  }
  /// `In` hands each item to `add`, if there is one.
  template <class Items, class Describe, class... Add>
  void objects(std::string_view key, const Items& items, Describe&& describe, Add... /*add*/) {
    json_.key(key).objects(items, [&](const auto& item) { describe(item); });
  }

 private:
  template <class T>
  static void write(JsonWriter& json, const std::optional<T>& value) {
    value ? write(json, *value) : static_cast<void>(json.null());
  }
  template <class T>
  static void write(JsonWriter& json, const std::map<std::string, T>& values) {
    json.map(values);
  }
  template <class T>
  static void write(JsonWriter& json, const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string_view>) {
      json.value(value);
    } else {
      json.array(value, [&](const auto& item) { write(json, item); });
    }
  }

  JsonWriter json_;
};

class In {
 public:
  static constexpr bool kReads = true;
  template <class T>
  using Ref = T&;

  explicit In(const Field& object) : object_(object) {}

  template <class T>
  In& field(std::string_view key, T& value, double least = 0) {
    read(object_[key], value, least);
    return *this;
  }
  template <class T>
  In& optional(std::string_view key, T& value) {
    if (const std::optional<Field> found = object_.find(key)) read(*found, value, 0);
    return *this;
  }
  template <class T>
  In& derived(std::string_view /*key*/, const T& /*value*/) {
    return *this;
  }
  template <class Enum, class Names>
  In& word(std::string_view key, Enum& value, const Names& names) {
    value = object_[key].one_of<Enum>(names);
    return *this;
  }
  template <class T>
  In& index(std::string_view key, T& value, const Numbers& list) {
    field(key, value);
    renumber(key, value, list);
    return *this;
  }

  bool has(std::string_view key, bool /*value*/) const { return object_.find(key).has_value(); }
  template <class T>
  bool has(std::string_view key, std::optional<T>& value) const {
    if (has(key, true)) value.emplace();
    return value.has_value();
  }
  template <class T>
  bool has(std::string_view key, std::shared_ptr<T>& value) const {
    if (has(key, true)) value = std::make_shared<T>();
    return value != nullptr;
  }
  void expect(std::string_view key, bool holds, const char* what) const {
    if (!holds) object_[key].expect(false, what);
  }

  template <class Describe>
  void object(std::string_view key, Describe describe) {
    within(object_[key], describe);
  }
  template <class Items, class Describe, class Add>
  void objects(std::string_view key, const Items& /*items*/, Describe&& describe, Add add) {
    const Field stored = object_[key];
    for (std::size_t i = 0, size = stored.size(); i < size; ++i) {
      typename Mutable<typename Items::value_type>::Type item{};
      within(stored.item(i), [&] { describe(item); });
      add(std::move(item));
    }
  }
  template <class Items, class Describe>
  void objects(std::string_view key, Items& items, Describe&& describe) {
    objects(key, items, describe,
            [&](auto&& item) { add_to(items, std::forward<decltype(item)>(item)); });
  }

 private:
  template <class T>
  struct Mutable {
    using Type = T;
  };
  template <class Key, class T>
  struct Mutable<std::pair<const Key, T>> {
    using Type = std::pair<Key, T>;
  };

  template <class Describe>
  void within(const Field& inner, Describe describe) {
    const Field outer = std::exchange(object_, inner);
    describe();
    object_ = outer;
  }

  template <class Items, class T>
  static void add_to(Items& items, T item) {
    items.insert(items.end(), std::move(item));
  }
  /// Labels that differed only in bytes that are not UTF-8 read back as one.
  template <class Key, class T, class Order>
  static void add_to(std::map<Key, T, Order>& items, const std::pair<Key, T>& item) {
    const auto [known, is_new] = items.insert(item);
    if (!is_new) known->second.merge(item.second);
  }

  void renumber(std::string_view key, std::uint32_t& index, const Numbers& list) const {
    expect(key, index < list.size(), "the index of something listed");
    index = list[index];
  }
  template <class T>
  void renumber(std::string_view key, std::vector<T>& indices, const Numbers& list) const {
    for (T& index : indices) renumber(key, index, list);
  }

  template <class T>
  static void read(const Field& json, T& value, double least) {
    if constexpr (std::is_same_v<T, bool>) {
      value = json.flag();
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = json.text();
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      value = json.count();
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(json.number(least, INT_MAX));
    } else {
      value = json.number(least, std::max(kLargestNumber, -least));
    }
  }
  template <class T>
  static void read(const Field& json, std::optional<T>& value, double least) {
    read(json, value.emplace(), least);
  }
  template <class T>
  static void read(const Field& json, std::vector<T>& values, double least) {
    values.assign(json.size(), {});
    for (std::size_t i = 0; i < values.size(); ++i) read(json.item(i), values[i], least);
  }
  template <std::size_t Count>
  static void read(const Field& json, std::array<double, Count>& values, double least) {
    json.expect(json.size() == Count, "as long as it must be");
    for (std::size_t i = 0; i < Count; ++i) read(json.item(i), values[i], least);
  }
  template <class T>
  static void read(const Field& json, std::map<std::string, T>& values, double least) {
    for (const auto& [key, item] : json.entries()) read(item, values[std::string(key)], least);
  }

  Field object_;
};

}  // namespace kp::json
