#include "view_header.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp::check {
namespace {

struct StoredHeader {
  std::uintptr_t record;
  std::array<char, kHeaderBytes - 8> label;
};

/// The start of Kokkos's SharedAllocationRecord, the same from release 3.0 to 5.0.
struct StoredRecord {
  std::uintptr_t virtual_functions;
  std::uintptr_t block;
  std::uint64_t bytes;  // With the header.
  std::uintptr_t deallocate;
  std::uint32_t references;  // In a debug build, part of a pointer.
};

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
  std::size_t at = record_class.find('<', record_class.find("ViewValueFunctor"));
  std::size_t start = 0;
  for (int depth = 0; at < record_class.size(); ++at) {
    const char letter = record_class[at];
    if (letter == '<' || letter == '(') ++depth;
    if (letter == '>' || letter == ')') --depth;
    if (depth > 1 || (depth == 1 && letter != ',')) continue;
    if (start != 0) return trimmed(record_class.substr(start, at - start));
    if (depth == 0) break;
    start = at + 1;
  }
  return {};
}

ElementType Headers::type_of(std::uintptr_t record_class) {
  const auto [known, is_new] = types_.try_emplace(record_class);
  if (!is_new) return known->second;
  // By the Itanium ABI, the word before the table points to a type_info, whose second is the name.
  std::uintptr_t information = 0;
  std::uintptr_t name = 0;
  std::string text(4096, '\0');
  if (host_.read(record_class - 8, &information, 8) && host_.read(information + 8, &name, 8))
    host_.read_some(name, text.data(), text.size() - 1);
  const std::string readable = readable_name(text.c_str() + (text[0] == '*' ? 1 : 0));
  return known->second = type_named(element_name_in(readable));
}

std::optional<Header> Headers::verify(Memory& memory, std::uintptr_t block, std::uint64_t bytes,
                                      std::string_view label) {
  StoredHeader header{};
  StoredRecord record{};
  if (!memory.read(block, &header, sizeof(header))) return std::nullopt;
  const std::size_t kept = header.label.size() - 1;
  if (std::string_view(header.label.data(), strnlen(header.label.data(), kept)) !=
          label.substr(0, kept) ||
      !host_.read(header.record, &record, sizeof(record)) || record.block != block) {
    return std::nullopt;
  }
  // Of an empty View, Kokkos reports the size of the header.
  const bool is_empty = record.bytes == bytes;
  const std::uint64_t header_bytes = is_empty ? bytes : record.bytes - bytes;
  if (header_bytes != kHeaderBytes && header_bytes != 2 * kHeaderBytes) return std::nullopt;
  return Header{{block + header_bytes, is_empty ? 0 : bytes / 8},
                type_of(record.virtual_functions),
                header.record,
                record.virtual_functions};
}

bool Headers::is_being_destroyed(const Header& header) const {
  StoredRecord record{};
  return host_.read(header.record, &record, sizeof(record)) &&
         (record.references == 0 || record.virtual_functions != header.record_class);
}

}  // namespace kp::check
