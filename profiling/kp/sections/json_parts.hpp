// What several of kp's JSON outputs have in common.
#pragma once

#include "figures/account.hpp"
#include "figures/sources.hpp"
#include "formats/json/writer.hpp"

namespace kp {

inline void write_amount(JsonWriter& json, std::string_view key, const Amount& amount) {
  json.key(key);
  amount.is_known() ? json.value(amount.value) : json.null();
}

inline void write_account(JsonWriter& json, std::string_view key, const Account& parts) {
  json.key(key).object([&] {
    for (const PartName& name : kParts) write_amount(json, name.key, parts[name.part]);
  });
}

/// What a reader needs to know of its values.
inline void write_measure(JsonWriter& json, const Measure& it) {
  json.field("key", it.key).field("heading", it.heading);
  json.field("unit", kUnitNames.at(static_cast<std::size_t>(it.unit)));
  json.field("combine", kCombineNames.at(static_cast<std::size_t>(it.combine)));
}

inline void write_values(JsonWriter& json, const std::map<std::string, Amount>& by_key) {
  json.key("measurements").object([&] {
    for (const auto& [key, value] : by_key) write_amount(json, key, value);
  });
}

inline void write_sources(JsonWriter& json, const SourceList& list) {
  json.key("sources").array(list, [&](const SourcePlace& it) {
    json.object([&] {
      json.field("text", it.text());
      if (it.has_line()) json.field("file", it.file).field("line", it.line);
      if (!it.function.empty()) json.field("function", it.function);
      if (!it.binary.empty()) json.field("binary", it.binary).field("offset", it.offset);
    });
  });
}

}  // namespace kp
