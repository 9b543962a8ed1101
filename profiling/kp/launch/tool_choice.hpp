// The environment that `kp run` gives the program.
#pragma once

#include "launch/catalogue.hpp"
#include "launch/kokkos_release.hpp"
#include "launch/run_options.hpp"

namespace kp {

/// What `--kokkos` says, or else the command's files. Throws std::runtime_error for a bad flag.
KokkosRelease release_for(const RunOptions& options);

/// Sets the list of libraries and our defaults. Throws std::runtime_error for a bad tool or
/// setting.
void choose_tools(const RunOptions& options, const Catalogue& catalogue, KokkosRelease release);

/// The same for `kp check`.
void choose_checks(const RunOptions& options, const Catalogue& catalogue, KokkosRelease release);

// Both throw std::runtime_error if the folder cannot be had.
void make_writable_folder(const std::string& folder);
/// Makes the folder for the tools' files, tells them of it, and returns it.
std::string prepare_folder(const RunOptions& options);

/// Call before `choose_tools`: of variables that are misspelt, or about to be replaced.
void warn_of_variables(const Catalogue& catalogue);

}  // namespace kp
