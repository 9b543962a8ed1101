// Decides what a profile has seen. Nothing that reads one decides that again.
#pragma once

#include "formats/profile/profile.hpp"

namespace kp {

/// What the tools before the recorder keep from it.
struct Withheld {
  bool fences = false;   ///< Those between kernels.
  bool kernels = false;  ///< With their counts.
};

/// What the recorder knows of the run, beyond what the profile holds.
struct Circumstances {
  Coverage mpi = {Basis::unknown, "MPI was not measured"};
  Coverage tool_time = {};
  /// That of all that takes more than raw totals.
  Coverage details = {};
  bool has_device_source = false;
  Withheld withheld = {};
  bool has_reused_an_address = false;
  /// Of the calls that are not MPI's.
  Coverage io = {Basis::unknown, "the program's own reads and writes were not recorded"};
  Coverage replaced_views = {Basis::unknown, "the order of frees was not recorded"};
  Coverage process_growth = {Basis::unknown, "the process's size was not recorded"};
};

/// Fills in the keys of coverage.hpp, and declares what the GPU's source and counters gave.
void record_coverage(Profile& profile, const Circumstances& circumstances);

}  // namespace kp
