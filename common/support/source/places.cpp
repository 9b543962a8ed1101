#include "support/source/places.hpp"

#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/resolver.hpp"

namespace kp {

std::string SourcePlace::text() const {
  if (has_line()) {
    const std::size_t slash = file.rfind('/');
    const std::size_t start = shows_folder && slash > 0 ? file.rfind('/', slash - 1) : slash;
    return formatted("{}:{}", file.substr(start + 1), line);
  }
  return function.empty() ? formatted("{}+{:#x}", file_name_of(binary), offset) : function;
}

std::vector<SourcePlace> places_at(const Code& code, AddressId id) {
  const Address& address = code.addresses()[id];
  const Symbol symbol = address.symbol.value_or(Symbol{});
  std::vector<SourcePlace> places;
  places.reserve(symbol.lines.size());
  for (const SourceLine& it : symbol.lines) places.push_back({it.file, it.line, it.function});
  if (!places.empty() || owner_of(code, id) != Owner::user) return places;
  if (!symbol.function.empty()) return {{"", 0, symbol.function}};
  return {{"", 0, "", code.binary_of(id).path, address.offset}};
}

std::optional<SourcePlace> innermost_place(const Code& code, StackId stack) {
  std::optional<SourcePlace> without_line;
  for (const AddressId address : code.stacks()[stack]) {
    const std::vector<SourcePlace> places = places_at(code, address);
    if (places.empty()) continue;
    if (places[0].has_line()) return places[0];
    if (!without_line) without_line = places[0];
  }
  return without_line;
}

std::string text_of(const std::vector<SourcePlace>& places) {
  std::vector<std::string> texts;
  texts.reserve(places.size());
  for (const SourcePlace& place : places) {
    const bool is_in_same_file =
        !texts.empty() && place.has_line() && place.file == (&place - 1)->file;
    texts.push_back(is_in_same_file ? std::to_string(place.line) : place.text());
  }
  return joined(texts, ", ");
}

}  // namespace kp
