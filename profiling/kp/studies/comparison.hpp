// What changed between two sets of runs of a program. docs/kp-diff.md explains the verdicts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inputs/program.hpp"
#include "render/units.hpp"
#include "studies/judgement.hpp"

namespace kp {

struct Change {
  enum class What : std::uint8_t {
    time,
    device_time,
    calls,
    bytes_copied,
    peak_memory,
    measure,
    added,
    removed
  };

  What what;
  std::string name;  ///< Such as `device time`.
  Unit unit;
  std::string place;  ///< A call path or a memory space.
  Amount before;      ///< For one rank; seconds for a node that was added or removed.
  Amount after;
  Judgement judgement = {};
  std::optional<NodeId> node = {};  ///< In the comparison's `paths`.
  std::string key = {};             ///< Of its Measure.
  bool is_folded = false;           ///< The change of a region within it says the same.

  bool is_of_a_time() const { return what <= What::device_time; }
};

/// By how much of `before` it grew; nothing where that is zero or either is unknown.
std::optional<double> growth_of(const Amount& before, const Amount& after);

/// The whole run, or a part of its account.
struct Total {
  std::string key;  ///< In JSON.
  std::string name;
  Amount before;
  Amount after;
  /// From the least run to the greatest.
  double before_range;
  double after_range;
};

/// A path of either side, for a picture of the whole. Parents come first.
struct PathPair {
  struct Times {
    bool is_there = false;
    double host = 0;  ///< Children included, like `device`.
    double device = 0;
    Basis host_basis = Basis::measured;
    Basis device_basis = Basis::measured;
    double host_spread = 0;    ///< From the least run to the greatest.
    double device_spread = 0;  ///< Of its own work, without its children's.
  };

  NodeId parent;
  Kind kind;
  std::string name;
  Times before;
  Times after;
};

struct Comparison {
  std::string program;
  std::size_t runs_before = 0;
  std::size_t runs_after = 0;
  double tolerance = 0;
  /// How the sides differ in other things than their times.
  std::vector<std::string> notes;
  std::vector<Total> totals;
  std::vector<Change> changes;  ///< Regressions first, then what is too noisy to judge.
  std::vector<PathPair> paths;
  Ruling verdict = Ruling::none;
  // These are for the verdict `too_noisy`.
  Remedy remedy = Remedy::more_runs;
  std::size_t more_runs = 0;  ///< On each side.
};

/// Each side needs a run, and each run a profile. A `tolerance` of 0.1 is 10%.
Comparison compare(const std::vector<Program>& before, const std::vector<Program>& after,
                   double tolerance);

}  // namespace kp
