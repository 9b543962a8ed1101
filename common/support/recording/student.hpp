#pragma once

#include <array>
#include <cstddef>

namespace kp {

/// The 97.5% point of Student's t: exact up to four degrees of freedom, then by its series.
inline double t_quantile(double freedom) {
  constexpr std::array<double, 4> kExact{12.706, 4.303, 3.182, 2.776};
  if (freedom <= kExact.size()) return kExact.at(static_cast<std::size_t>(freedom) - 1);
  return 1.96 + (2.3724 + (2.8227 + 2.5561 / freedom) / freedom) / freedom;
}

}  // namespace kp
