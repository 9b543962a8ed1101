#include "support/source/known_stack.hpp"

#include <unwind.h>

namespace kp {
namespace {

/// Enough for the tools' and Kokkos's own frames without optimisation, and for several helpers.
constexpr std::size_t kDeepest = 32;
constexpr std::uintptr_t kWord = sizeof(std::uintptr_t);
constexpr std::uintptr_t kLargestFrame = 1U << 20U;  // Beyond it, the stack is another one.

// By DWARF's numbers. Elsewhere a frame of varying size cannot be told, so none is recognised.
#if defined(__x86_64__)
constexpr int kFramePointer = 6;
#elif defined(__aarch64__)
constexpr int kFramePointer = 29;
#else
constexpr int kFramePointer = -1;
#endif

__attribute__((no_sanitize("address", "thread"))) std::uintptr_t word_at(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return without_signature(*reinterpret_cast<const std::uintptr_t*>(address));
}

/// The highest place in the range that holds `value`, or 0.
std::uintptr_t where_is(std::uintptr_t value, std::uintptr_t low, std::uintptr_t high) {
  for (; high >= low + kWord; high -= kWord) {
    if (word_at(high - kWord) == value) return high - kWord;
  }
  return 0;
}

}  // namespace

class KnownStack::Walk {
 public:
  Walk(KnownStack& stack, const void* base)
      : stack_(stack), base_(reinterpret_cast<std::uintptr_t>(base)) {}

  static _Unwind_Reason_Code take_frame(_Unwind_Context* frame, void* data) {
    Walk& walk = *static_cast<Walk*>(data);
    ShelteredVector<Return>& returns = walk.stack_.returns_;
    int is_interrupted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
    if (address == 0) return _URC_END_OF_STACK;
    const std::uintptr_t stack_pointer = _Unwind_GetCFA(frame);
    if (!returns.empty() || stack_pointer > walk.base_) {
      // A signal's handler may have a stack of its own.
      walk.is_proven_ =
          walk.is_proven_ && is_interrupted == 0 && walk.prove(address, stack_pointer);
      returns.push_back({address, walk.is_proven_ ? walk.stack_.words_.size() : 0});
    }
    walk.low_ = stack_pointer;
    if (walk.is_proven_) walk.frame_pointer_ = _Unwind_GetGR(frame, kFramePointer);
    return returns.size() < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
  }

 private:
  /// Adds the words of the frame that ends at `high` and returns to `address`.
  bool prove(std::uintptr_t address, std::uintptr_t high) {
    if (high <= low_ || high - low_ > kLargestFrame) return false;
    const std::uintptr_t record = frame_pointer_;
    const bool has_record = record % kWord == 0 && record >= low_ && record <= high - 2 * kWord &&
                            word_at(record + kWord) == address;
    if (has_record && record != base_) {
      const std::uintptr_t saved =
          word_at(inner_record_) == record ? inner_record_ : where_is(record, base_, low_);
      if (saved == 0) return false;
      stack_.words_.push_back({record - base_, static_cast<std::uint32_t>(saved - base_), -1});
      inner_record_ = record;
    }
    const std::uintptr_t slot = has_record ? record + kWord : where_is(address, low_, high);
    if (slot <= base_) return false;
    stack_.words_.push_back({address, static_cast<std::uint32_t>(slot - base_), 0});
    return true;
  }

  KnownStack& stack_;
  const std::uintptr_t base_;
  std::uintptr_t low_ = 0;  // The stack pointer of the frame before, and its frame pointer.
  std::uintptr_t frame_pointer_ = 0;
  std::uintptr_t inner_record_ = base_;  // Of the nearest frame that keeps a frame pointer.
  bool is_proven_ = kFramePointer >= 0;
};

KnownStack KnownStack::unwind(const void* base) {
  KnownStack stack;
  // No exception may pass through the unwinder.
  stack.returns_.reserve(kDeepest);
  stack.words_.reserve(2 * kDeepest);
  Walk walk(stack, base);
  _Unwind_Backtrace(Walk::take_frame, &walk);
  stack.returns_.shrink_to_fit();
  stack.words_.shrink_to_fit();
  return stack;
}

}  // namespace kp
