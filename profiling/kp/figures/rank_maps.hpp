// Pictures of a job's ranks. Neighbouring ranks are put together, so that any job fits.
#pragma once

#include <string>
#include <vector>

#include "figures/report.hpp"

namespace kp {

struct RankGroup {
  std::string name;  ///< Such as `rank 3` or `ranks 64-127`.
  /// Means over its ranks. Copies, the device and the tools are within `other`.
  Account account;
  double time = 0;
};

struct Exchange {
  std::size_t from;  ///< Groups, by their place in the list.
  std::size_t to;
  double bytes;
  double messages;
};

struct RankMaps {
  explicit RankMaps(const ProgramReport& report);

  std::vector<RankGroup> groups;    ///< At most 64; none for a lone process.
  std::vector<Exchange> exchanges;  ///< Sums over the groups' ranks.
  double bytes_to_others = 0;       ///< To peers that the profiles do not name.
};

}  // namespace kp
