// Holds a run's figures against the user's limits. docs/ci.md gives the rules.
#pragma once

#include "figures/quantities.hpp"

namespace kp {

/// `NAME=AMOUNT` or `NAME@REGION=AMOUNT`. The amount stays text until a profile tells its unit.
struct Limit {
  std::string name;
  std::string region;  ///< Empty for the whole run.
  std::string amount;

  std::string heading() const { return region.empty() ? name : name + '@' + region; }
};

/// Each word may hold several, between commas. Throws std::runtime_error with the cause.
std::vector<Limit> parse_limits(const std::vector<std::string>& words);

struct LimitCheck {
  /// From the best to the worst.
  enum class Outcome : std::uint8_t { held, unjudged, exceeded };

  Limit limit;
  Outcome outcome = Outcome::unjudged;
  Quantity quantity = {"", Unit::number, kUnknown};
  double most = 0;
};

/// Throws std::runtime_error for an amount that cannot be read in its figure's unit.
std::vector<LimitCheck> check_limits(const ProgramReport& report, const std::vector<Limit>& limits);

}  // namespace kp
