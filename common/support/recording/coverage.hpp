// Decides what a profile has seen. Nothing that reads one decides that again.
#pragma once

#include "formats/profile/profile.hpp"

namespace kp {

/// What the recorder knows of the run, beyond what the profile holds.
struct Circumstances {
  Coverage mpi = {Basis::unknown, "MPI was not measured"};
  Coverage tool_time = {};
  /// That of all that takes more than raw totals.
  Coverage details = {};
  bool has_device_source = false;
  bool is_behind_a_gate = false;  ///< One that holds back the fences between kernels.
  bool has_reused_an_address = false;
};

/// Fills in the keys of coverage.hpp, and declares what the GPU's source and counters gave.
void record_coverage(Profile& profile, const Circumstances& circumstances);

}  // namespace kp
