// Finds a NaN that a reduction returns. Kokkos does not say where the result goes, but mostly that
// is a local variable of the function that launched it.
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <unwind.h>

#include <optional>
#include <vector>

#include "arithmetic.hpp"
#include "guards.hpp"
#include "support/source/owners.hpp"

namespace kp::check {

/// Each thread has its own, and calls it from its events.
class ReductionResult {
 public:
  struct Nan {
    std::optional<Mark> mark;  ///< That it was computed from.
  };

  [[gnu::no_sanitize_address]] void remember_stack() {
    constexpr std::uint64_t kMostBytes = 8U << 10U;
    start_ = rounded_down(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), 8);
    if (start_ < stack_start_ || start_ >= stack_end_) find_stack();
    const bool is_on_own_stack = start_ >= stack_start_ && start_ < stack_end_;  // Not in a fiber.
    before_.resize(is_on_own_stack ? std::min(kMostBytes, stack_end_ - start_) / 8 : 0);
    // A call of memcpy would be checked by a sanitizer that the program has.
    using Line = std::uint64_t __attribute__((vector_size(16), aligned(8)));
    before_.resize(before_.size() / 2 * 2);
    auto* to = reinterpret_cast<Line*>(before_.data());
    for (std::size_t at = 0; at < before_.size() / 2; ++at)
      to[at] = pointer_to<const volatile Line>(start_)[at];
  }

  /// One that arithmetic has made, and that the program's frames did not hold before.
  [[gnu::no_sanitize_address]] std::optional<Nan> find_nan() const {
    std::uintptr_t programs_frames = 0;
    for (std::size_t at = 0; at < before_.size(); ++at) {
      const std::uint64_t word = pointer_to<const volatile std::uint64_t>(start_)[at];
      const std::optional<Nan> nan = word != before_[at] ? nan_in(word, before_[at]) : std::nullopt;
      if (!nan) continue;
      // Below them lies what the kernel left behind, in the unused parts of the tools' frames.
      if (programs_frames == 0) _Unwind_Backtrace(find_programs_frames, &programs_frames);
      if (programs_frames != 0 && start_ + 8 * at >= programs_frames) return nan;
    }
    return std::nullopt;
  }

 private:
  static std::optional<Nan> nan_in(std::uint64_t word, std::uint64_t before) {
    constexpr std::uint32_t kQuiet = 0x00400000;
    constexpr std::uint32_t kQuietInHighHalf = 0x00080000;
    // A GPU makes the first of these on any host.
    // NOLINTNEXTLINE(misc-redundant-expression): the second differs on Arm.
    if (word == 0xfff8000000000000 || word == made_nan(Element::float64)) return Nan{};
    if ((high_half(word) & kQuietInHighHalf) != 0 &&
        Mark::is_high_half(high_half(word) ^ kQuietInHighHalf) && Mark::in_double(word))
      return Nan{Mark::in_double(word)};
    // A float changes one half alone, which a double or a pointer hardly does.
    const bool is_high = low_half(word) == low_half(before);
    if (!is_high && high_half(word) != high_half(before)) return std::nullopt;
    const std::uint32_t half = is_high ? high_half(word) : low_half(word);
    return half == made_nan(Element::float32) ? std::optional(Nan{})
           : (half & kQuiet) != 0 && Mark::is_float(half ^ kQuiet) && high_half(word) >> 15U != 0
               ? std::optional(Nan{Mark::in_float(half)})
               : std::nullopt;
  }

  static _Unwind_Reason_Code find_programs_frames(_Unwind_Context* frame, void* found) {
    Dl_info code{};
    if (dladdr(pointer_to(_Unwind_GetIP(frame) - 1), &code) != 0 &&
        owner_of_binary(code.dli_fname) == Owner::tools)
      return _URC_NO_REASON;
    *static_cast<std::uintptr_t*>(found) = _Unwind_GetCFA(frame);
    return _URC_END_OF_STACK;
  }

  void find_stack() {
    pthread_attr_t attributes;
    if (thread_ == pthread_self() || pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    thread_ = pthread_self();
    void* start = nullptr;
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    stack_start_ = reinterpret_cast<std::uintptr_t>(start);
    stack_end_ = stack_start_ + bytes;
  }

  pthread_t thread_{};
  std::uintptr_t stack_start_ = 0;
  std::uintptr_t stack_end_ = 0;
  std::uintptr_t start_ = 0;
  std::vector<std::uint64_t> before_;
};

}  // namespace kp::check
