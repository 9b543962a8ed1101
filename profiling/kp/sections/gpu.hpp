// The GPU's part of the JSON report, and of the page's data.
#pragma once

#include "figures/report.hpp"
#include "formats/json/writer.hpp"

namespace kp {

/// Adds the keys `gpu_kernels` and `migrations`.
void write_gpu_report(JsonWriter& json, const ProgramReport& report);
/// Adds the key `roofline`: a point for each kernel whose counters were read.
void write_roofline(JsonWriter& json, const ProgramReport& report);

}  // namespace kp
