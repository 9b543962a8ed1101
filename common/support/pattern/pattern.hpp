#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/pattern/pattern_program.hpp"

namespace kp {

/// An ECMAScript regular expression that neither overflows the stack nor hangs on any label.
/// std::regex does both: it recurses on each character, and has no limit on its work.
class Pattern {
 public:
  /// Throws std::runtime_error with the cause.
  explicit Pattern(std::string text) : text_(std::move(text)), program_(compile_pattern(text_)) {}

  /// Whether it matches all of `label`; nothing if finding out would cost too much.
  std::optional<bool> matches(std::string_view label) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  PatternProgram program_;
};

}  // namespace kp
