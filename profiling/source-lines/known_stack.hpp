// A stack that was unwound once, and is then recognised by a few loads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

namespace kp {

/// The calling thread's return addresses, and where they lie above a frame of the caller's choice.
class KnownStack {
 public:
  struct Return {
    std::uintptr_t address;
    std::size_t words;  ///< How many of the words prove it; 0 if it could not be found in memory.

    bool operator<(const Return& other) const {
      return std::tie(address, words) < std::tie(other.address, other.words);
    }
  };

  /// A return address, or a saved frame pointer, which moves with the base.
  struct Word {
    std::uintptr_t slot;  ///< Bytes above the base.
    std::uintptr_t value;
    std::uintptr_t base_mask;  ///< All ones if the value counts from the base.

    bool operator<(const Word& other) const {
      return std::tie(slot, value) < std::tie(other.slot, other.value);
    }
  };

  /// Takes the frames that called the one at `base`.
  static KnownStack unwind(const void* base);

  /// Whether the innermost `depth` frames above `base` are these again. No load leaves the stack,
  /// whichever that is: a return address that fits proves the size of its frame, or where that may
  /// vary the frame pointer does, and so each word proves that the next is there.
  __attribute__((no_sanitize("address", "thread"))) bool is_at(const void* base,
                                                               std::size_t depth = SIZE_MAX) const {
    if (depth == 0 || returns_.empty()) return true;
    const std::size_t count = returns_[std::min(depth, returns_.size()) - 1].words;
    const auto from = reinterpret_cast<std::uintptr_t>(base);
    for (const Word *word = words_.data(), *end = word + count; word != end; ++word) {
      if (*reinterpret_cast<const std::uintptr_t*>(static_cast<const char*>(base) + word->slot) !=
          word->value + (from & word->base_mask))
        return false;
    }
    return count != 0;
  }

  const std::vector<Return>& returns() const { return returns_; }
  bool operator<(const KnownStack& other) const {
    return std::tie(returns_, words_) < std::tie(other.returns_, other.words_);
  }

 private:
  class Walk;

  std::vector<Return> returns_;
  std::vector<Word> words_;
};

}  // namespace kp
