// What the CPU's samples show. All times are estimates, and means per rank.
#pragma once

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

  /// The program's hottest function in a node, if it has a fifth of its samples there; else null.
  const HotFunction* foremost_in(NodeId id) const;

  bool is_sampled;
  // Each list has the hottest first.
  std::vector<HotFunction> functions;
  /// Those on threads that open no frames, such as in the program's own parallel loops.
  std::vector<HotFunction> functions_of_other_threads;
  std::vector<HotKernel> kernels;
};

/// The words that follow a function's name, such as ` (blocked)`.
std::string_view suffix_for(Activity activity);

}  // namespace kp
