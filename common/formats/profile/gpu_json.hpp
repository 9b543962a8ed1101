// The "gpu" object of a stored profile, and each node's "on_device". See docs/file-formats.md.
#pragma once

#include <functional>

#include "formats/profile/gpu_profile.hpp"
#include "formats/json/field.hpp"
#include "formats/json/writer.hpp"

namespace kp {

void write_gpu(JsonWriter& json, const GpuProfile& profile);
/// `node_id` checks a node's index in the file, and gives its id.
GpuProfile read_gpu(const checked_json::Field& json,
                    const std::function<NodeId(const checked_json::Field&)>& node_id);

void write_device_use(JsonWriter& json, const DeviceUse& use);
DeviceUse read_device_use(const checked_json::Field& json);

}  // namespace kp
