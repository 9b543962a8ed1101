// The slow second look at a View in which a scan has found something.
#pragma once

#include <optional>

#include "memory.hpp"

namespace kp::check {

struct Sighting {
  Signs sign;           ///< kMaybeFloat has become kNan or kInfinity.
  std::uint64_t byte;   ///< Of the first, from the start of the data.
  std::uint64_t count;  ///< Of all with that sign.
  Mark mark;            ///< For the two signs of a mark.
  bool is_gpu_float_nan;
  std::uint64_t bits;  ///< Of the first, as a float or a double.
};

/// Nothing if, looked at closely, what the scan took for `sign` is something else.
std::optional<Sighting> locate(Memory& memory, const Scan& scan, Signs sign,
                               std::uint64_t except_bits = 0);

}  // namespace kp::check
