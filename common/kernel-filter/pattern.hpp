#pragma once

#include <optional>
#include <regex>
#include <string>
#include <string_view>

namespace kp {

/// An ECMAScript regular expression that neither overflows the stack nor hangs on any label.
class Pattern {
 public:
  /// Throws std::runtime_error with the cause.
  explicit Pattern(std::string text);

  /// Whether it matches all of `label`; nothing if finding out would cost too much.
  std::optional<bool> matches(std::string_view label) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::regex expression_;
};

}  // namespace kp
