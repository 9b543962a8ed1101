#include "known_stack.hpp"

#include <unwind.h>

#include <array>

namespace kp {
namespace {

/// Enough for the tools' and Kokkos's own frames without optimisation, and for several helpers.
constexpr std::size_t kDeepest = 32;

struct Walk {
  std::uintptr_t base;
  std::uintptr_t below = 0;  ///< The stack pointer of the frame before.
  std::array<KnownStack::Return, kDeepest> returns{};
  std::size_t count = 0;
};

/// x86 pushes a return address first; other processors store it low in the frame.
__attribute__((no_sanitize("address", "thread"))) std::uintptr_t where_is(std::uintptr_t address,
                                                                          std::uintptr_t low,
                                                                          std::uintptr_t high) {
  constexpr std::uintptr_t kWord = sizeof(address);
  constexpr std::uintptr_t kLargestFrame = 1U << 20U;  // Beyond it, the stack is another one.
  if (high <= low || high - low > kLargestFrame) return 0;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  if (*reinterpret_cast<const std::uintptr_t*>(high - kWord) == address) return high - kWord;
  for (; low < high; low += kWord) {
    if (*reinterpret_cast<const std::uintptr_t*>(low) == address) return low;
  }
  // NOLINTEND(performance-no-int-to-ptr)
  return 0;
}

_Unwind_Reason_Code take_frame(_Unwind_Context* frame, void* data) {
  Walk& walk = *static_cast<Walk*>(data);
  const std::uintptr_t address = _Unwind_GetIP(frame);
  const std::uintptr_t stack_pointer = _Unwind_GetCFA(frame);
  if (address != 0 && (walk.count > 0 || stack_pointer > walk.base)) {
    const std::uintptr_t slot = where_is(address, walk.below, stack_pointer);
    walk.returns[walk.count++] = {address, slot > walk.base ? slot - walk.base : 0};
  }
  walk.below = stack_pointer;
  return walk.count < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

KnownStack KnownStack::unwind(const void* base) {
  Walk walk{reinterpret_cast<std::uintptr_t>(base)};
  _Unwind_Backtrace(take_frame, &walk);
  KnownStack stack;
  stack.returns_.assign(walk.returns.begin(), walk.returns.begin() + walk.count);
  return stack;
}

std::uintptr_t KnownStack::top(const void* base) const {
  std::uintptr_t highest = 0;
  for (const Return& frame : returns_) highest = std::max(highest, frame.slot);
  return reinterpret_cast<std::uintptr_t>(base) + highest;
}

}  // namespace kp
