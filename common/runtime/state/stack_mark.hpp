// Tells by a few loads whether an event comes from the same place in the program as before.
#pragma once

#include <atomic>
#include <cstdint>

namespace kp {

struct Path;

/// A return address, or a saved frame pointer, which moves with the base.
struct StackWord {
  std::uintptr_t value;
  std::uint32_t slot;      ///< Bytes above the base.
  std::int32_t base_mask;  ///< All ones if the value counts from the base.
};

/// Arm may sign a return address before it saves it. Where it cannot, this instruction does
/// nothing.
inline std::uintptr_t without_signature(std::uintptr_t word) {
#ifdef __aarch64__
  asm("mov x30, %0\n\thint 7\n\tmov %0, x30" : "+r"(word) : : "x30");  // XPACLRI
#endif
  return word;
}

/// Whether the stack above `base` has these words. No load leaves the stack, whichever that is: a
/// return address that fits proves the size of its frame, or where that may vary the frame pointer
/// does, and so each word proves that the next is there.
__attribute__((no_sanitize("address", "thread"))) inline bool has_words(const void* base,
                                                                        const StackWord* word,
                                                                        const StackWord* end) {
  const auto from = reinterpret_cast<std::uintptr_t>(base);
#pragma GCC unroll 4
  for (; word != end; ++word) {
    const std::uintptr_t found =
        *reinterpret_cast<const std::uintptr_t*>(static_cast<const char*>(base) + word->slot);
    if (without_signature(found) != word->value + (from & std::intptr_t{word->base_mask}))
      return false;
  }
  return true;
}

/// Without words, any stack fits.
struct StackProof {
  const StackWord* words = nullptr;
  /// Of libraries. After one, the same addresses may be another's code.
  const std::atomic<std::uint32_t>* unloads = nullptr;
  std::uint32_t unloads_seen = 0;
  std::uint32_t word_count = 0;

  bool has_words_at(const void* base) const { return has_words(base, words, words + word_count); }
  [[gnu::always_inline]] bool fits(const void* base) const {
    return unloads == nullptr ||
           (unloads->load(std::memory_order_relaxed) == unloads_seen && has_words_at(base));
  }
};

struct StackMark : StackProof {
  Path* path = nullptr;  ///< Counts the events that fit.
};

}  // namespace kp
