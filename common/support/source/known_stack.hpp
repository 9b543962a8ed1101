// A stack that was unwound once, and is then recognised by a few loads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "runtime/base/shelter.hpp"
#include "runtime/state/stack_mark.hpp"

namespace kp {

inline bool operator<(const StackWord& a, const StackWord& b) {
  return std::tie(a.slot, a.value) < std::tie(b.slot, b.value);
}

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

  /// Takes the frames that called the one at `base`. Leaves the program's heap alone.
  static KnownStack unwind(const void* base);

  /// Whether all these frames are above `base` again.
  bool is_at(const void* base) const {
    return returns_.empty() || (returns_.back().words != 0 &&
                                has_words(base, words_.data(), words_.data() + words_.size()));
  }
  /// The words that show the innermost `depth` frames, or as many of those as can be shown.
  std::pair<const StackWord*, const StackWord*> proof(std::size_t depth) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < std::min(depth, returns_.size()); ++i)
      count = std::max(count, returns_[i].words);
    return {words_.data(), words_.data() + count};
  }

  /// For each frame, an address within its call instruction.
  std::vector<std::uintptr_t> calls() const {
    std::vector<std::uintptr_t> all(returns_.size());
    std::transform(returns_.begin(), returns_.end(), all.begin(),
                   [](const Return& it) { return it.address - 1; });
    return all;
  }
  bool operator<(const KnownStack& other) const {
    return std::tie(returns_, words_) < std::tie(other.returns_, other.words_);
  }

 private:
  class Walk;

  ShelteredVector<Return> returns_;
  ShelteredVector<StackWord> words_;
};

}  // namespace kp
