// The one place that knows of the profiles of earlier releases.
#pragma once

#include "formats/json/field.hpp"
#include "formats/profile/profile.hpp"

namespace kp {

/// Of any version, as if this release had recorded it. Throws std::runtime_error with the cause.
Profile upgraded_profile_in(const json::Field& file);
Profile upgraded_profile(std::string_view text);

}  // namespace kp
