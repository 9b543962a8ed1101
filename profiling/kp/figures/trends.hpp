// The paths' histories, on one grid of time, and what they show.
#pragma once

#include <map>
#include <optional>

#include "formats/profile/profile.hpp"

namespace kp {

enum class Clock : std::uint8_t { host, device };
inline std::string_view name_of(Clock clock) { return clock == Clock::host ? "host" : "device"; }

/// One path's series, by the clock that did its work.
struct Trend {
  Series series;
  Clock clock = Clock::host;
  double ranks = 1;                 ///< That the series is a sum over.
  const SlowCalls* slow = nullptr;  ///< Null unless all its calls were timed, and on the host.
};

std::map<NodeId, Trend> trends_of(const Profile& profile);

/// Of the ranks' seconds without a core, the most; nothing if none knows.
std::optional<double> time_without_core(const Profile& profile);

inline constexpr double kLeastGradualGrowth = 1.3;

/// Time per call that grows over the run.
struct Drift {
  /// Slices, from `first` to before `end`.
  struct Window {
    std::size_t first;
    std::size_t end;
  };

  Window early;
  Window late;
  double at_first;  ///< Seconds per call.
  double at_last;
  double share;  ///< Of the path's time, what the growth has added.
  bool is_of_quickest_calls;
};

/// A busy machine slows many calls but rarely the quickest, so then only those are looked at.
/// `load` is the share of the run without a core.
std::optional<Drift> drift_in(const Series& series, bool by_quickest_calls, double load);

/// Slow calls that come at even distances, which no other program's load would do.
struct Rhythm {
  std::uint64_t period;  ///< In calls.
  double each;           ///< The median seconds of those that were kept.
};

/// `calls` and `slow_calls` are those of one rank.
std::optional<Rhythm> rhythm_in(const std::vector<SlowCalls::Call>& longest, double calls,
                                double slow_calls);

}  // namespace kp
