// What there is to say of one call path, beyond its rows in the tables.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "figures/report.hpp"

namespace kp {

/// Each has a name and a text.
using PathFacts = std::vector<std::pair<std::string, std::string>>;

PathFacts facts_of(const ProgramReport& report, NodeId id);

}  // namespace kp
