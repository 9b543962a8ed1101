// The values of the measures that a profile declares. Nothing here knows one by name.
#pragma once

#include "figures/amount.hpp"
#include "formats/profile/profile.hpp"

namespace kp {

using Metrics = std::map<std::string, Metric>;

/// Of a path or a label. Sums are means per rank.
class Measurements {
 public:
  Measurements() = default;
  /// Where the calls' time `is_sampled`, so is what was read at their two ends.
  Measurements(const Profile& profile, const Metrics& metrics, bool is_sampled);

  /// Without a value, a sum of what was added path by path is zero, and all else is unknown.
  Amount of(const std::string& key) const;
  const std::map<std::string, Amount>& all() const { return values_; }
  void replace(const std::string& key, const Amount& value) { values_.at(key) = value; }

 private:
  const Profile* profile_ = nullptr;
  std::map<std::string, Amount> values_;
};

/// Each node's, with those below it where the scope is `self`.
std::vector<Metrics> inclusive_metrics(const Profile& profile);
/// What the top level has beside its children.
Metrics top_level_metrics(const Profile& profile);
/// The profile's, and less where some of its ranks did not record it.
Coverage coverage_of(const Profile& profile, const Declaration& measure);

}  // namespace kp
