#pragma once

#include <string>

#include "formats/profile/profile.hpp"

namespace kp {

/// `top_down` carries the memory headings. `is_collective` adds the lines about MPI ranks.
std::string text_report(const Profile& top_down, const Profile& bottom_up, double threshold_percent,
                        bool is_collective);

/// What KOKKOS_PROFILE_EXPORT_JSON writes in its place: the top-down tree as a flat list.
std::string exported_json(const Profile& top_down, double threshold_percent);

}  // namespace kp
