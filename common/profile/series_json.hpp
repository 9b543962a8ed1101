// An item of "series" in a stored profile. See docs/file-formats.md.
#pragma once

#include "profile/json_field.hpp"
#include "profile/json_writer.hpp"
#include "profile/series.hpp"

namespace kp {

void write_history(JsonWriter& json, const History& history);
History read_history(const checked_json::Field& json);

}  // namespace kp
