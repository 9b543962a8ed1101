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
    std::uintptr_t slot;  ///< Bytes above the base; 0 if it could not be found in memory.

    bool operator<(const Return& other) const {
      return std::tie(address, slot) < std::tie(other.address, other.slot);
    }
  };

  /// Takes the frames that called the one at `base`.
  static KnownStack unwind(const void* base);

  /// Whether the innermost `depth` frames above `base` are these again. Each address that fits
  /// proves the frame that holds the next, so no load leaves the stack. `top` is for a frame whose
  /// size varies.
  __attribute__((no_sanitize("address", "thread"))) bool is_at(const void* base, std::uintptr_t top,
                                                               std::size_t depth = SIZE_MAX) const {
    const std::uintptr_t room = top - reinterpret_cast<std::uintptr_t>(base);
    const Return* frame = returns_.data();
    for (const Return* end = frame + std::min(depth, returns_.size()); frame != end; ++frame) {
      if (frame->slot == 0 || frame->slot > room ||
          *reinterpret_cast<const std::uintptr_t*>(static_cast<const char*>(base) + frame->slot) !=
              frame->address)
        return false;
    }
    return true;
  }

  const std::vector<Return>& returns() const { return returns_; }
  /// The highest address of the stack that it has read.
  std::uintptr_t top(const void* base) const;
  bool operator<(const KnownStack& other) const { return returns_ < other.returns_; }

 private:
  std::vector<Return> returns_;
};

}  // namespace kp
