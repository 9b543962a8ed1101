#pragma once

#include <cmath>

#include "runtime/base/measure.hpp"

namespace kp {

/// A figure, and how far it can be trusted.
struct Amount {
  double value = 0;
  Basis basis = Basis::measured;

  bool is_estimate() const { return basis != Basis::measured; }
  bool is_known() const { return basis != Basis::unknown; }
  /// Zero for a zero divisor.
  Amount over(double divisor) const { return {divisor > 0 ? value / divisor : 0, basis}; }
};

inline constexpr Amount kUnknown{0, Basis::unknown};
/// For a cell that stays empty.
inline constexpr Amount kNoFigure{NAN};

constexpr Basis basis_of(bool is_unknown, bool is_estimate) {
  return is_unknown ? Basis::unknown : is_estimate ? Basis::estimated : Basis::measured;
}

template <class Number>
Amount known_if(bool is_known, Number value) {
  return is_known ? Amount{static_cast<double>(value)} : kUnknown;
}

}  // namespace kp
