// The figures of a run, region or kernel by name, for limits and dashboards. docs/ci.md lists them.
#pragma once

#include "figures/report.hpp"
#include "figures/tallies.hpp"

namespace kp {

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
std::vector<Quantity> quantities_of(const ProgramReport& report);
/// Those of the region with that label; else of the kernel; else of the path, with `/` between its
/// names; else of the section. None if nothing has that name.
std::vector<Quantity> quantities_of(const ProgramReport& report, std::string_view name);

/// A region that launches work and does not wait for it is short on the host, whatever the work
/// takes. So this is the longer of its two times.
Amount time_of(const Figures& figures);

/// Why the figures are not those of a whole run; empty if they are.
std::string why_incomplete(const Program& program);

}  // namespace kp
