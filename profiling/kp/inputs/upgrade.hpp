// The one place that knows of the profiles of earlier releases.
#pragma once

#include "formats/profile/profile.hpp"

namespace kp {

/// Of any version, as if this release had recorded it. Throws std::runtime_error with the cause.
Profile upgraded_profile(std::string text, const Code* known = nullptr);

}  // namespace kp
