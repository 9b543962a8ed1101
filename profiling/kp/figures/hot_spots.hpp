// What the CPU's samples show. All times are estimates, and means per rank.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "formats/profile/profile.hpp"
#include "support/source/places.hpp"

namespace kp {

/// A function that ran in the self time of a region or the top level.
struct HotFunction {
  NodeId node = kRoot;
  std::string name;
  Activity activity = Activity::running;
  double time = 0;
  // These two are of the way into it that took the most time.
  std::vector<std::string> callers;  ///< The innermost first.
  std::optional<SourcePlace> source;
  bool is_io = false;  ///< Its time is in the account's `io`, and so not in the node's own.
};

struct HotLine {
  std::optional<SourcePlace> source;
  std::string callee;  ///< Set where the time is in a library's function.
  double time = 0;     ///< Of all threads together.
};

/// The host kernels with one label.
struct HotKernel {
  NodeId node = kRoot;  ///< The first of them.
  double cpu_time = 0;
  std::vector<HotLine> lines;  ///< The hottest first.
  /// The seconds that each OpenMP thread worked; empty if unknown.
  std::vector<double> work_by_thread;
  double time = 0;  ///< On the clock.
};

struct HotSpots {
  explicit HotSpots(const Profile& profile);

  /// The program's hottest function in a node's own time, with its share of the samples there.
  /// Null unless that is a fifth of enough samples.
  std::pair<const HotFunction*, double> foremost_in(NodeId id) const;
  /// Whether a time rests on enough samples to be divided into shares.
  bool can_divide(double time) const { return time >= 20 * period; }
  /// Half the width of the 95% interval of a time.
  double margin_of(double time) const { return 2 * std::sqrt(time * period); }

  bool is_sampled;
  double period;  ///< The seconds that a sample adds to a mean per rank.
  // Each list has the hottest first.
  std::vector<HotFunction> functions;
  /// Those on threads that open no frames, such as in the program's own parallel loops.
  std::vector<HotFunction> functions_of_other_threads;
  std::vector<HotKernel> kernels;
};

/// The words that follow a function's name, such as ` (blocked)`.
std::string_view suffix_for(Activity activity);

}  // namespace kp
