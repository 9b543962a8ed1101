// The figures of a run, region or kernel by name, for limits and dashboards. docs/ci.md lists them.
#pragma once

#include "figures/report.hpp"
#include "figures/tallies.hpp"

namespace kp {

/// The whole run, all paths of one label, or one path.
struct Subject {
  const Figures* figures;
  std::vector<bool> holds;  ///< For each node, whether it is of the subject or below it.

  bool is_run() const { return holds[kRoot]; }
};

Subject whole_run_of(const ProgramReport& report);
/// The region with that label; else the kernel; else the path, with `/` between its names.
std::optional<Subject> subject_named(const ProgramReport& report, std::string_view name);

struct Quantity {
  /// How `value` stands to the true figure, where the profile holds only a part of the story.
  enum class Bound : std::uint8_t { exact, lower, upper };
  struct Share {
    TallyPlace place;
    double value;
  };

  std::string key;
  Unit unit;
  Amount value = {};
  Bound bound = Bound::exact;
  std::string why = {};            ///< It is unknown or a bound: a clause that can follow "since".
  std::string where = {};          ///< Of a peak, such as `in Host on rank 3`.
  std::vector<Share> shares = {};  ///< Largest first.

  bool is_exact() const { return value.is_known() && bound == Bound::exact; }
};

/// Means per rank, but for peaks, which are those of the rank with the highest.
std::vector<Quantity> quantities_of(const ProgramReport& report, const Subject& subject);

/// Why the figures are not those of a whole run; empty if they are.
std::string why_incomplete(const Program& program);

}  // namespace kp
