// What the changes of a comparison come to.
#pragma once

#include "studies/comparison.hpp"

namespace kp {

/// Marks the changes of all but the innermost region of each chain.
void fold_chains(Comparison& comparison);

/// Fills in the verdict, and what would settle one that is too noisy.
void reach_verdict(Comparison& comparison);

}  // namespace kp
