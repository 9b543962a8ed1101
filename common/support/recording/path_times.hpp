// What one thread measured at one call path, and the totals that follow from it.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "formats/profile/call_tree.hpp"
#include "runtime/state/events.hpp"

namespace kp {

struct PathTimes {
  /// The first launches pay for page faults and code loading. They count as themselves, and stand
  /// for other launches only where nothing else was sampled.
  static constexpr std::size_t kWarmUpLaunches = 2;
  static constexpr Nanoseconds kNotTimed = -1;

  /// Which calls a tool wants a second look at. Kept here, they cost it no look-up of its own.
  struct Bounds {
    Nanoseconds until = 0;
    Nanoseconds least = 0;
    Nanoseconds most = 0;

    bool exclude(const Frame& it) const {
      return it.stop >= until || it.own_duration() < least || it.own_duration() > most;
    }
  };

  Bounds bounds;
  std::uint64_t count = 0;
  Nanoseconds total = 0;
  Nanoseconds stalled = 0;  ///< The part of `total` in which the tools held the thread up.
  Nanoseconds min = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds max = 0;
  double later_squares = 0;  ///< Of the launches after the warm-up.
  std::array<Nanoseconds, kWarmUpLaunches> warm_up{kNotTimed, kNotTimed};
  std::uint64_t unfinished = 0;

  /// `launch` counts from 1 over all launches, sampled or not.
  void add(Nanoseconds duration, std::uint64_t launch) {
    ++count;
    total += duration;
    min = std::min(min, duration);
    max = std::max(max, duration);
    if (launch > kWarmUpLaunches) {
      later_squares += static_cast<double>(duration) * static_cast<double>(duration);
    } else {
      warm_up[launch - 1] = duration;
    }
  }

  /// An estimate if `launches` exceeds those that were timed.
  Totals totals(std::uint64_t launches) const;
};

}  // namespace kp
