// The page's plot of kernels against the peaks of the card or the host.
#pragma once

#include "figures/report.hpp"
#include "render/document.hpp"

namespace kp {

/// Both shares are of a peak.
struct RooflinePoint {
  const Label* label;
  std::string_view verdict;
  Amount memory;
  Amount arithmetic;
};

/// `kernels` come longest first.
void show_roofline(Document& out, const std::vector<RooflinePoint>& kernels);

}  // namespace kp
