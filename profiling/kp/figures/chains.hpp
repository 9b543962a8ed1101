// Regions that lie in each other and take the same time say one thing, so they get one row.
#pragma once

#include "runtime/kokkos/kind.hpp"

namespace kp {

/// Whether a path is a region with all but a fiftieth of the time of the region round it.
inline bool continues_chain(Kind outer, double outer_time, Kind inner, double inner_time) {
  return outer == Kind::region && inner == Kind::region && inner_time > 0 &&
         inner_time >= 0.98 * outer_time;
}

}  // namespace kp
