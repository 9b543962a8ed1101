// The environment that `kp run` gives the program.
#pragma once

#include "launch/kokkos_release.hpp"

namespace kp {

/// Sets the list of libraries and our defaults. Throws std::runtime_error for a bad tool or
/// setting.
void choose_tools(const RunOptions& options, KokkosRelease release);

/// The same for `kp check`.
void choose_checks(const RunOptions& options, KokkosRelease release);

/// Call before `choose_tools`: of variables that are misspelt, or about to be replaced.
void warn_of_variables();

}  // namespace kp
