#pragma once

#include <iterator>

#include "runtime/base/scope.hpp"
#include "runtime/base/shelter.hpp"
#include "runtime/state/events.hpp"

namespace kp {

/// A thread's open frames, outermost first. std::vector clears each new one, which made a launch
/// measure a seventh more in tool_costs.
class FrameStack : NotCopyable {
 public:
  /// The caller sets every member.
  [[gnu::always_inline]] Frame& push() {
    if (KP_RARELY(!has_room())) grow();
    return *end_++;
  }
  bool has_room() const { return end_ != slots_.data() + slots_.size(); }
  void pop_back() { --end_; }

  Frame* begin() { return slots_.data(); }
  Frame* end() { return end_; }
  const Frame* begin() const { return slots_.data(); }
  const Frame* end() const { return end_; }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }

  bool empty() const { return end() == begin(); }
  std::size_t size() const { return static_cast<std::size_t>(end() - begin()); }
  Frame& back() { return end_[-1]; }
  const Frame& back() const { return end_[-1]; }
  const Frame& operator[](std::size_t depth) const { return slots_[depth]; }

 private:
  [[gnu::noinline]] void grow() {
    const std::size_t depth = size();
    slots_.resize(2 * depth + 16);
    end_ = slots_.data() + depth;
  }

  ShelteredVector<Frame> slots_;
  Frame* end_ = nullptr;
};

}  // namespace kp
