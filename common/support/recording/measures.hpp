// The measurements that reach the recorder in types of their own, and not by a MeasureSource.
#pragma once

#include "formats/profile/profile.hpp"

namespace kp {

/// Its values must be in the nodes already.
void declare_device_idle(Profile& profile, const Coverage& coverage);
/// What the source of device times told of each kernel.
std::vector<Measure> gpu_measures();
void declare_gpu_measures(Profile& profile);
/// The mean and the greatest reading of each, as properties of the whole run.
void declare_counters(Profile& profile);

/// For a counter: a unit that kp does not know stays in the heading.
Measure measure_named(const std::string& name, const std::string& unit);

}  // namespace kp
