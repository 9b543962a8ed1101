// The bit patterns that give a fault away, as one table for the CPU's scan and the GPU's.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/check/element.hpp"

namespace kp::check {

/// What a scan can find, as bits.
using Signs = std::uint32_t;
inline constexpr Signs kNan = 1;
inline constexpr Signs kInfinity = 2;
inline constexpr Signs kUsedMark = 4;     ///< A mark that arithmetic has quieted.
inline constexpr Signs kMovedMark = 8;    ///< Another View's mark, as it was written.
inline constexpr Signs kMaybeFloat = 16;  ///< A float's NaN or infinity, among unknown elements.

constexpr std::uint64_t both_halves(std::uint32_t half) { return half * 0x100000001ULL; }
constexpr std::uint32_t low_half(std::uint64_t word) { return static_cast<std::uint32_t>(word); }
constexpr std::uint32_t high_half(std::uint64_t word) { return low_half(word >> 32U); }

/// What fills a new View: a signalling NaN whose payload is a hash of the label. Copying leaves it
/// as it is, and arithmetic quiets it. A cast between float and double keeps the payload.
class Mark {
 public:
  constexpr Mark() = default;
  constexpr explicit Mark(std::uint16_t id) : id_(id) {}
  /// The mark of unwritten elements has no salt.
  static Mark of_label(std::string_view label, std::uint64_t salt = 0);
  /// Nothing if the bits are neither a mark nor what arithmetic makes of one.
  static std::optional<Mark> in_double(std::uint64_t bits);
  /// By their shape alone, and only as they were written.
  static constexpr bool is_high_half(std::uint32_t half) {
    return (half & 0x7fff0000U) == 0x7ff20000U;
  }
  static constexpr bool is_float(std::uint32_t bits) { return (bits & 0x7ff80007U) == 0x7f900003U; }
  static Mark in_float(std::uint32_t bits) { return Mark(static_cast<std::uint16_t>(bits >> 3U)); }

  constexpr std::uint16_t id() const { return id_; }
  constexpr std::uint32_t as_float() const { return 0x7f900003U | std::uint32_t{id_} << 3U; }
  /// Its low half is the float's mark.
  constexpr std::uint64_t as_double() const {
    return std::uint64_t{0x7ff20000U | id_} << 32U | as_float();
  }
  /// What a cast to the other width makes of it, which is quiet.
  constexpr std::uint32_t as_narrowed() const { return as_float() | 0x00400000U; }
  constexpr std::uint64_t as_widened() const {
    return std::uint64_t{0x7ffa0000U | id_} << 32U | 0x60000000U;
  }
  constexpr std::uint64_t as_word_of(Element element) const {
    return element == Element::float32 ? both_halves(as_float()) : as_double();
  }

 private:
  std::uint16_t id_ = 0;
};

/// Holds for a 64-bit word whose bits under `mask` are `value`.
struct Rule {
  std::uint64_t mask;
  std::uint64_t value;
  std::uint64_t sign;

  constexpr bool holds_for(std::uint64_t word) const { return (word & mask) == value; }
};

/// The GPU's kernel reads this layout.
struct Rules {
  /// No rule holds for a word unless, in one of its halves, one of these two does.
  std::array<Rule, 2> screens;
  std::uint64_t count;
  std::array<Rule, 11> rules;
};

/// Null for elements that hold no floating-point numbers.
const Rules* rules_for(Element element, bool is_gpu_memory);

/// Zeroes each half that still holds the View's own mark.
constexpr std::uint64_t without_own_mark(std::uint64_t word, std::uint64_t own) {
  const std::uint64_t low = low_half(word) == low_half(own) ? 0 : low_half(word);
  const std::uint64_t high = high_half(word) == high_half(own) ? 0 : high_half(word);
  return high << 32U | low;
}

}  // namespace kp::check
