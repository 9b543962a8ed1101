#include "view_header.hpp"

#include <algorithm>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp::check {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

ElementType type_named(std::string_view name) {
  if (name == "double") return {Element::float64, 8};
  if (name == "float") return {Element::float32, 4};
  if (ends_with(name, "::complex<double>")) return {Element::float64, 16};
  if (ends_with(name, "::complex<float>")) return {Element::float32, 8};
  if (is_among(name, {"int", "unsigned int"})) return {Element::int32, 4};
  if (is_among(name, {"long", "unsigned long", "long long", "unsigned long long"}))
    return {Element::int64, 8};
  if (is_among(name, {"bool", "short", "unsigned short", "long double"}) ||
      starts_with(name, "Kokkos::Experimental::Impl::floating_point_wrapper<")) {
    return {Element::other_number};
  }
  if (ends_with(name, "*") || starts_with(name, "Kokkos::View<") ||
      starts_with(name, "Kokkos::DualView<")) {
    return {Element::address};
  }
  return {};
}

// It is the second argument of ViewValueFunctor, or of a class whose name starts so.
std::string_view element_name_in(std::string_view record_class) {
  constexpr std::size_t kNone = std::string_view::npos;
  const std::size_t open = record_class.find('<', record_class.find("ViewValueFunctor"));
  const std::size_t comma =
      open != kNone ? find_outside_brackets(record_class, ",>", open + 1) : kNone;
  if (comma == kNone || record_class[comma] != ',') return {};
  const std::size_t end = find_outside_brackets(record_class, ",>", comma + 1);
  return end != kNone ? trimmed(record_class.substr(comma + 1, end - comma - 1)) : "";
}

ElementType Headers::type_of(std::uintptr_t record_class) {
  const auto [known, is_new] = types_.try_emplace(record_class);
  if (!is_new) return known->second;
  const std::string readable = readable_name(host_.own().class_with(record_class));
  known->second = type_named(element_name_in(readable));
  known->second.lacks_rtti = readable.empty();
  return known->second;
}

// The record of a View that Kokkos initialises holds the data's address, and after it their number.
bool Headers::has_odd_length(const Header& header) const {
  std::array<std::uint64_t, 32> words{};
  if (!host_.read(header.record, words.data(), sizeof(words))) return false;
  const std::array<std::uint64_t, 2> wanted{header.data.start, 2 * header.data.words - 1};
  return std::search(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
}

std::optional<Header> Headers::verify(Memory& memory, std::uintptr_t block, std::uint64_t bytes,
                                      std::string_view label) {
  StoredHeader header{};
  StoredRecord record{};
  if (!memory.read(block, &header, sizeof(header))) return std::nullopt;
  if (header.label() != label.substr(0, StoredHeader::kLongestLabel) ||
      !host_.read(header.record, &record, sizeof(record)) || record.block != block) {
    return std::nullopt;
  }
  const std::uint64_t header_bytes = header_bytes_of(record.bytes, bytes);
  if (header_bytes == 0) return std::nullopt;
  const std::uint64_t data_bytes = record.bytes - header_bytes;
  Header found{{block + header_bytes, data_bytes / 8},
               type_of(record.virtual_functions),
               header.record,
               record.virtual_functions,
               record.bytes,
               data_bytes};
  // Elsewhere an address is used again, and the record may be followed by an older one's remains.
  if (found.type.bytes == 4 && is_in_zone(block) && has_odd_length(found)) found.data_bytes -= 4;
  return found;
}

bool Headers::is_being_destroyed(const Header& header) const {
  StoredRecord record{};
  return host_.read(header.record, &record, sizeof(record)) &&
         (record.references == 0 || record.virtual_functions != header.record_class);
}

}  // namespace kp::check
