// The `.kp.json` format. docs/kp-profile.schema.json describes it.
#pragma once

#include <array>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <string_view>

#include "formats/profile/profile.hpp"

namespace kp {

inline constexpr std::string_view kProfileSuffix = ".kp.json";
inline constexpr std::string_view kProfileFormat = "kokkos-tools-profile";
inline constexpr int kProfileVersion = 1;
/// What a dying process leaves if it cannot write its profile.
inline constexpr std::string_view kEndSuffix = ".kp_end";
inline constexpr std::string_view kEndFormat = "kokkos-tools-end";
inline constexpr std::size_t kLargestProfile = 256U << 20U;
inline constexpr std::array<std::string_view, 3> kCopyTypeNames{"transfer", "fill", "self"};
inline constexpr std::array<std::string_view, 3> kToolTimeNames{"unknown", "estimated", "measured"};

std::string to_json(const Profile& profile);

/// Throws std::runtime_error with the cause.
Profile profile_from_json(std::string_view text);

/// Reads no further than the description of the run and its ranks, which start the file. So a file
/// of another kind is refused at once, however large. Throws std::runtime_error with the cause.
Profile profile_heading_from_json(std::istream& in);

}  // namespace kp
