#pragma once

#include <utility>

#include "runtime/kokkos/kind.hpp"
#include "runtime/kokkos/kp_callbacks.hpp"

namespace kp {

/// The begin and end callbacks of a kernel or fence; null for the other kinds.
inline std::pair<BeginCallback, EndCallback> pair_for(const Callbacks& callbacks, Kind kind) {
  switch (kind) {
    case Kind::parallel_for:
      return {callbacks.begin_parallel_for, callbacks.end_parallel_for};
    case Kind::parallel_reduce:
      return {callbacks.begin_parallel_reduce, callbacks.end_parallel_reduce};
    case Kind::parallel_scan:
      return {callbacks.begin_parallel_scan, callbacks.end_parallel_scan};
    case Kind::single:
      return {callbacks.begin_single, callbacks.end_single};
    case Kind::fence:
      return {callbacks.begin_fence, callbacks.end_fence};
    default:
      return {};
  }
}

}  // namespace kp
