#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kp::check {

/// What a View holds, as far as the checks care. The GPU's kernel knows these numbers.
enum class Element : std::uint8_t {
  float64,
  float32,
  int32,
  int64,
  other_number,  ///< Such as `bool`, `short` or `long double`.
  address,       ///< A pointer, or a View.
  unknown,       ///< A struct, bytes, or memory from `kokkos_malloc`.
};

constexpr bool is_floating(Element element) { return element <= Element::float32; }
/// Whether sums of the elements can be made.
constexpr bool has_sums(Element element) { return element <= Element::int64; }

/// From a user's word for it.
constexpr std::optional<Element> element_named(std::string_view name) {
  if (name == "double") return Element::float64;
  if (name == "float") return Element::float32;
  if (name == "int" || name == "int32") return Element::int32;
  if (name == "long" || name == "int64") return Element::int64;
  if (name == "pointer") return Element::address;
  return std::nullopt;
}

/// Of a View's elements, so that neither their order nor their layout matters. Unwritten elements,
/// addresses and huge values, such as stand for "none yet", are left out.
struct Sums {
  double values = 0;
  double magnitudes = 0;
  double squares = 0;

  void add(const Sums& more) {
    values += more.values;
    magnitudes += more.magnitudes;
    squares += more.squares;
  }
};

}  // namespace kp::check
