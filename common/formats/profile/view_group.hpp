#pragma once

#include <string>

#include "formats/profile/call_tree.hpp"

namespace kp {

/// Allocations that share a label and a call path.
struct ViewGroup {
  std::string label;
  NodeId node = kRoot;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  double time = 0;  ///< What allocating and freeing them took; only for a space's `allocations`.
};

}  // namespace kp
