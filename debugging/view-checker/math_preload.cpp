// The functions of the C library that may turn a quiet NaN into a number, but never a signalling
// one. Here they take a mark for the NaN that it stands for.
#include <cstring>

#include "patterns.hpp"
#include "support/process-preload/next.hpp"

namespace kp::check {
namespace {

template <class Number>
bool is_mark(Number number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof(number));
  return sizeof(number) == 8 ? Mark::is_high_half(high_half(bits)) : Mark::is_float(low_half(bits));
}

template <class Number>
Number call_past_marks(Number (*function)(Number, Number), Number first, Number second,
                       bool only_compares) {
  if (!is_mark(first) && !is_mark(second)) return function(first, second);
  const auto nan = static_cast<Number>(__builtin_nan(""));
  const Number result = function(is_mark(first) ? nan : first, is_mark(second) ? nan : second);
  if (!__builtin_isnan(result)) return result;
  if (only_compares) return is_mark(first) ? first : second;
  return function(first, second);  // So that the result names the mark.
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KP_PASS_OVER_MARKS(Number, name, only_compares)          \
  Number own_##name(Number, Number) asm(#name);                  \
  Number own_##name(Number first, Number second) {               \
    static Next<Number (*)(Number, Number)> next{#name};         \
    return call_past_marks(*next, first, second, only_compares); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
KP_PASS_OVER_MARKS(double, fmin, true)
KP_PASS_OVER_MARKS(double, fmax, true)
KP_PASS_OVER_MARKS(float, fminf, true)
KP_PASS_OVER_MARKS(float, fmaxf, true)
KP_PASS_OVER_MARKS(double, pow, false)
KP_PASS_OVER_MARKS(float, powf, false)
KP_PASS_OVER_MARKS(double, hypot, false)
KP_PASS_OVER_MARKS(float, hypotf, false)
#if defined(__x86_64__) || defined(__aarch64__)
KP_PASS_OVER_MARKS(double, cabs, false)  // There a complex number is passed as two.
#endif
#pragma GCC visibility pop

}  // namespace kp::check
