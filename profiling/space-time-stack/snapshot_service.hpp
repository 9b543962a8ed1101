#pragma once

#include "support/recording/call_times.hpp"

namespace kp {

/// Lets the program ask for the state through kp_snapshot.h. `times` must outlive the run.
void offer_snapshots(const Run& run, const CallTimes& times);

}  // namespace kp
