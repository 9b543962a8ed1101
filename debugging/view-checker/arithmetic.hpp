// What the processor says of its arithmetic. Whenever that makes a NaN or an infinity, or works on
// a mark, it raises a flag, which copying such a value does not.
#pragma once

#include <cfenv>

#include "patterns.hpp"

namespace kp::check {

/// Returns kNan and kInfinity for what the calling thread's arithmetic may have made since it last
/// asked. The program still finds its flags raised.
inline Signs take_raised_flags() {
  constexpr unsigned kInfinite = FE_DIVBYZERO | FE_OVERFLOW;
#ifdef __x86_64__
  unsigned raised = __builtin_ia32_stmxcsr() & (FE_INVALID | kInfinite);
  if (raised != 0) {
    // The C library shows the flags of the vector unit and of the x87 unit as one set. So they can
    // wait in the latter, unless it would trap.
    std::fenv_t state{};
    std::fegetenv(&state);
    const unsigned moved = raised & state.__control_word;
    state.__status_word = static_cast<unsigned short>(state.__status_word | moved);
    state.__mxcsr &= ~moved;
    std::fesetenv(&state);
  }
#else
  // With one set of flags, they must stay raised.
  const auto raised = static_cast<unsigned>(std::fetestexcept(FE_INVALID | kInfinite));
#endif
  return ((raised & FE_INVALID) != 0 ? kNan : 0) | ((raised & kInfinite) != 0 ? kInfinity : 0);
}

/// The NaN of `std::numeric_limits`. Arithmetic on x86-64 and on NVIDIA's GPUs makes another.
constexpr std::uint64_t constant_nan(Element element) {
  return element == Element::float32 ? 0x7fc00000 : 0x7ff8000000000000;
}

constexpr std::uint64_t sign_of(Element element) {
  return element == Element::float32 ? 1ULL << 31U : 1ULL << 63U;
}

/// The NaN that this processor's arithmetic makes.
constexpr std::uint64_t made_nan(Element element) {
#ifdef __x86_64__
  return constant_nan(element) | sign_of(element);
#else
  return constant_nan(element);
#endif
}

/// What a thread whose flags cannot be read may have made, beyond what the bits give away.
#ifdef __x86_64__
inline constexpr Signs kUnseenFlags = kInfinity;
#else
inline constexpr Signs kUnseenFlags = kInfinity | kNan;
#endif

}  // namespace kp::check
