// The "code" object of a stored profile. See docs/file-formats.md.
#pragma once

#include <functional>

#include "formats/profile/code_profile.hpp"
#include "formats/json/field.hpp"
#include "formats/json/writer.hpp"

namespace kp {

void write_code(JsonWriter& json, const CodeProfile& profile);

/// `node_id` checks a node's index in the file, and gives its id. `stacks` gets the same for those.
CodeProfile read_code(const checked_json::Field& json,
                      const std::function<NodeId(const checked_json::Field&)>& node_id,
                      std::vector<StackId>& stacks);

}  // namespace kp
