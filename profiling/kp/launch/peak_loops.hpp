// Loops that run as fast as this processor can. They are optimised in every kind of build.
#pragma once

#include <cstddef>

namespace kp {

struct PeakLoops {
  /// STREAM's triad, `a = b + 3 c`. The arrays are aligned to 64 bytes, and `count` is a multiple
  /// of 64.
  void (*triad)(double* a, const double* b, const double* c, std::size_t count);
  /// These multiply and add in registers, and return how many operations they did.
  double (*scalar_arithmetic)();
  double (*vector_arithmetic)();
  int vector_bits;
};

/// With the widest vectors that this processor has.
PeakLoops peak_loops();

}  // namespace kp
