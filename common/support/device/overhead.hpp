// The overhead budget, which a source of device times or else the sampler keeps.
#pragma once

#include "runtime/base/clock.hpp"
#include "runtime/io/settings.hpp"

namespace kp {

inline constexpr Setting kOverhead =
    Setting{"KOKKOS_TOOLS_OVERHEAD", Setting::Type::percent, "",
            "The share of the run that timing GPU kernels may cost; unset or 100, all are timed."}
        .between(0.01, 100);

/// What may be spent before any budget applies, so that short runs are recorded whole.
inline constexpr Nanoseconds kOverheadAllowance = 40'000'000;
/// With the windows for a program's first labels and phases, the most that goes beyond the budget.
inline constexpr Nanoseconds kMostBeyondBudget = 3 * kOverheadAllowance;

/// The setting's value as a share; 0 for no limit.
inline double budget_of(std::optional<double> percent) {
  return percent.value_or(100) < 100 ? percent.value_or(0) / 100 : 0;
}

}  // namespace kp
