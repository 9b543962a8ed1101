// What timing a GPU's work may cost beyond the overhead budget.
#pragma once

#include "runtime/base/clock.hpp"

namespace kp {

/// What may be spent before any budget applies, so that short runs are recorded whole.
inline constexpr Nanoseconds kOverheadAllowance = 20'000'000;
/// With the windows for a program's first labels and phases, the most that goes beyond the budget.
inline constexpr Nanoseconds kMostBeyondBudget = 120'000'000;

}  // namespace kp
