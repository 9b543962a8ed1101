#include "patterns.hpp"

#include "runtime/base/hash_index.hpp"

namespace kp::check {
namespace {

constexpr std::uint32_t kFloatExponent = 0x7f800000;
constexpr std::uint32_t kDoubleExponent = 0x7ff00000;  // In the high half.

constexpr std::uint64_t in_high_half(std::uint32_t half) { return std::uint64_t{half} << 32U; }

constexpr void add_rule(Rules& rules, std::uint64_t mask, std::uint64_t value, Signs sign) {
  rules.rules[rules.count++] = {mask, value, sign};
}

constexpr void add_float_rule(Rules& rules, std::uint32_t mask, std::uint32_t value, Signs sign) {
  add_rule(rules, mask, value, sign);
  add_rule(rules, in_high_half(mask), in_high_half(value), sign);
}

// Programs pack integers into buffers of doubles, so only what arithmetic makes counts: the default
// NaN of either sign, and std::numeric_limits's signalling NaN once it has been computed with.
constexpr void add_double_rules(Rules& rules) {
  add_rule(rules, 0x7ffbffffffffffff, 0x7ff8000000000000, kNan);
  add_rule(rules, 0x7fffffffffffffff, 0x7ff0000000000000, kInfinity);
  add_rule(rules, in_high_half(0x7fff0000), in_high_half(0x7ffa0000), kUsedMark);
}

constexpr Rules rules_for_doubles() {
  // A mask of 0 with a value of 1 holds for no low half.
  constexpr Rule kScreen{in_high_half(kDoubleExponent), in_high_half(kDoubleExponent) | 1U, 0};
  Rules rules{{kScreen, kScreen}, 0, {}};
  add_double_rules(rules);
  add_rule(rules, 0x7fffffffffffffff, 0x7fffffffe0000000, kNan);  // A GPU's float NaN, widened.
  add_rule(rules, in_high_half(0x7fff0000), in_high_half(0x7ff20000), kMovedMark);
  return rules;
}

constexpr Rules rules_for_floats(bool is_gpu_memory) {
  constexpr Rule kScreen{both_halves(kFloatExponent), both_halves(kFloatExponent), 0};
  Rules rules{{kScreen, kScreen}, 0, {}};
  add_float_rule(rules, 0x7fdfffff, 0x7fc00000, kNan);
  add_float_rule(rules, 0x7fffffff, kFloatExponent, kInfinity);
  add_float_rule(rules, 0x7ff80007, 0x7fd00003, kUsedMark);
  add_float_rule(rules, 0x7ff80007, 0x7f900003, kMovedMark);
  // NVIDIA's GPUs make every float NaN with the bits of INT_MAX.
  if (is_gpu_memory) add_float_rule(rules, 0xffffffff, 0x7fffffff, kNan);
  return rules;
}

constexpr Rules rules_for_unknown() {
  constexpr std::uint32_t kNanOrInfinity = 0x7fbfffff;
  // The mask's lowest bit keeps -1 and INT_MAX, which structs are full of, off the slow path.
  Rules rules{{Rule{in_high_half(0x7ff10000), in_high_half(kDoubleExponent) | 1U, 0},
               Rule{both_halves(kNanOrInfinity), both_halves(kFloatExponent), 0}},
              0,
              {}};
  add_double_rules(rules);
  add_float_rule(rules, kNanOrInfinity, kFloatExponent, kMaybeFloat);
  return rules;
}

constexpr Rules kDoubleRules = rules_for_doubles();
constexpr Rules kFloatRules = rules_for_floats(false);
constexpr Rules kGpuFloatRules = rules_for_floats(true);
constexpr Rules kUnknownRules = rules_for_unknown();

}  // namespace

Mark Mark::of_label(std::string_view label, std::uint64_t salt) {
  return Mark(static_cast<std::uint16_t>(hash_of(label, salt)));
}

std::optional<Mark> Mark::in_double(std::uint64_t bits) {
  const Mark mark(static_cast<std::uint16_t>(high_half(bits)));
  const bool fits =
      low_half(bits) == mark.as_float() || low_half(bits) == low_half(mark.as_widened());
  return fits ? std::optional(mark) : std::nullopt;
}

const Rules* rules_for(Element element, bool is_gpu_memory) {
  if (element == Element::float64) return &kDoubleRules;
  if (element == Element::float32) return is_gpu_memory ? &kGpuFloatRules : &kFloatRules;
  return element == Element::unknown ? &kUnknownRules : nullptr;
}

}  // namespace kp::check
