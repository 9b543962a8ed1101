#pragma once

namespace kp {

/// Marks a test on the hot path, so that the compiler moves what it guards out of the way.
[[gnu::always_inline]] inline bool rarely(bool condition) {
  return __builtin_expect(condition ? 1 : 0, 0) != 0;
}

}  // namespace kp
