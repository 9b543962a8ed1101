// Tells from template arguments which functions only pass a kernel's loop body on.
#pragma once

#include <string_view>
#include <vector>

#include "formats/profile/code.hpp"

namespace kp {

/// A function on a stack, inlined or not.
struct Activation {
  /// With its template arguments, as the debug information spells it; or else its symbol.
  std::string_view name;
  Owner owner;
  SourceLine* line = nullptr;  ///< If it is at one of the user's.
};

/// If `stack`, the innermost first, is that of a launch, sets the `body` of the lines on it.
void follow_loop_body(const std::vector<Activation>& stack);

}  // namespace kp
