// What is wrong with kp's input is either noted, so that the rest can be read, or thrown.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/base/text.hpp"

namespace kp {

/// Each names a file or folder and what is wrong with it.
using Problems = std::vector<std::string>;

template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> pattern, const Args&... args) {
  throw std::runtime_error(formatted(pattern, args...));
}

}  // namespace kp
