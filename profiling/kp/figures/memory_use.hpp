// What a profile shows of memory.
#pragma once

#include <vector>

#include "formats/profile/profile.hpp"

namespace kp {

/// False for the words that Kokkos puts in place of a label.
bool has_label(const ViewGroup& views);

struct Leak {
  const SpaceProfile* space;
  const ViewGroup* views;
  double bytes;  ///< This and `count` are means per rank.
  double count;
  bool is_view;  ///< Kokkos initialised it, or its label is empty. Else it may be from
                 ///< kokkos_malloc.
};

struct MemoryUse {
  explicit MemoryUse(const Profile& profile);

  bool has_peaks = false;
  double process_peak = 0;  ///< Of the rank with the highest.
  /// Largest first. None where the profile cannot tell.
  std::vector<Leak> leaks;
};

}  // namespace kp
