// The counts of a program that no noise can change, and whether they grew.
#pragma once

#include <string>
#include <vector>

#include "figures/tallies.hpp"
#include "inputs/program.hpp"

namespace kp {

/// One program, as each of several runs had it.
using Repeats = std::vector<Program>;

struct CountCheck {
  struct Place {
    std::string path;
    Tally before;
    Tally after;
    SourceList sources;
  };

  Counted what;
  std::string why_unknown;  ///< Empty if it was checked.
  /// The baseline has it, or it should be there, so to pass in silence would hide a fault.
  bool is_missed = false;
  Tally before;               ///< The most of that side's runs.
  Tally after;                ///< The least.
  bool varies = false;        ///< Between the runs of a side.
  std::vector<Place> places;  ///< Those that grew, the most first.

  bool has_bytes() const { return what != Counted::fences && what != Counted::kernels; }
  bool has_grown() const { return why_unknown.empty() && after.exceeds(before); }
};

/// Each side needs a run, and each run a profile.
CountCheck check_count(Counted what, const Repeats& before, const Repeats& after);

}  // namespace kp
