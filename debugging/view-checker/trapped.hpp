// An access that a signal has brought to light.
#pragma once

#include <array>
#include <vector>

#include "steps.hpp"

namespace kp::check {

/// Return addresses, innermost first.
struct Calls {
  /// Async-signal-safe. With an `instruction`, the stack starts there.
  static Calls of_caller(std::uintptr_t instruction = 0);
  std::vector<std::uintptr_t> addresses() const;

  std::array<void*, 32> returns{};
  int first = 0;
  int end = 0;
  bool starts_at_instruction = false;
};

/// Those for integers.
using Registers = std::array<std::uint64_t, 32>;

struct Trapped {
  enum class Access : std::uint8_t { read, write, unknown, free };

  std::uintptr_t address = 0;
  Access access = Access::unknown;
  Step step;  ///< None for host code.
  bool is_in_worker = false;
  Calls calls;
  Registers registers{};
};

}  // namespace kp::check
