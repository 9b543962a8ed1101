#pragma once

#include <cfenv>
#include <utility>

namespace kp {

/// A base for classes that can be neither copied nor moved.
struct NotCopyable {
  NotCopyable() = default;
  NotCopyable(const NotCopyable&) = delete;
  NotCopyable& operator=(const NotCopyable&) = delete;
};

/// Runs an action however its scope is left.
template <class Action>
class AtScopeEnd : NotCopyable {
 public:
  explicit AtScopeEnd(Action action) : action_(std::move(action)) {}
  [[gnu::always_inline]] ~AtScopeEnd() { action_(); }

 private:
  Action action_;
};

/// Gives a variable another value for a scope.
template <class T>
class ValueFor : NotCopyable {
 public:
  ValueFor(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ~ValueFor() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

/// Keeps our arithmetic from raising the floating-point traps or flags of the program.
class FloatingPointHeld : NotCopyable {
 public:
  FloatingPointHeld() { std::feholdexcept(&before_); }
  ~FloatingPointHeld() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace kp
