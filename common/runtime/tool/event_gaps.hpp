// The times in which Kokkos sent its events elsewhere, or nowhere.
#pragma once

#include <atomic>
#include <string_view>

#include "runtime/base/clock.hpp"
#include "runtime/kokkos/kind.hpp"

namespace kp {

/// The head offers this only if it has found Kokkos's table of callbacks. Otherwise nobody knows
/// whether events were missed.
struct EventGaps {
  static constexpr std::string_view kName = "event-gaps/1";

  std::atomic<bool> is_watched{true};  ///< False once a second Kokkos has started the tools.
  std::atomic<bool> was_paused{false};
  /// The kinds whose callbacks were the program's alone until a later event showed it.
  std::atomic<KindSet> interrupted{0};
  /// No less than the sum of those gaps.
  std::atomic<Nanoseconds> interrupted_time{0};
  /// The kinds that were missed for any length of time, so that their figures are unknown.
  std::atomic<KindSet> lost{0};
  /// Whether the ledger has yet to be compared with the Views that are there.
  std::atomic<bool> is_ledger_behind{false};
  /// Whether it may be wrong about blocks that have no record, and so are no Views.
  std::atomic<bool> has_unproven_blocks{false};

  /// A tool sets this as it is made, to have each gap noticed at the next event and mended soon.
  std::atomic<bool> is_urgent{false};
};

}  // namespace kp
