// An item of "series" in a stored profile. See docs/file-formats.md.
#pragma once

#include "formats/json/field.hpp"
#include "formats/json/writer.hpp"
#include "formats/profile/series.hpp"

namespace kp {

void write_history(JsonWriter& json, const History& history);
History read_history(const checked_json::Field& json);

}  // namespace kp
