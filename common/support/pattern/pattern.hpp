#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/io/warnings.hpp"

namespace kp {

/// An ECMAScript regular expression that neither overflows the stack nor hangs on any label.
/// std::regex does both: it recurses on each character, and has no limit on its work.
class Pattern {
 public:
  /// Throws std::runtime_error with the cause.
  explicit Pattern(std::string text);

  /// Whether it matches all of `label`. False, with a warning, if finding out would cost too much.
  bool matches(std::string_view label, Warnings& warnings) const;

 private:
  struct Compiled;

  std::string text_;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace kp
