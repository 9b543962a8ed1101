// The sentences that go with the figures.
#pragma once

#include <string>
#include <vector>

#include "figures/report.hpp"

namespace kp {

/// What a reader must know to trust the figures, the most pressing first.
std::vector<std::string> notes_on(const ProgramReport& report);

/// The run's length and size, its account, what is unknown of that, and each device's use.
std::vector<std::string> headline_of(const ProgramReport& report);

/// The peaks and the bytes copied.
std::string memory_headline_of(const ProgramReport& report);

/// How a flight record's process ended, as far as the record tells.
std::string fate_of(const FlightRecord& record);

}  // namespace kp
