// The `.kp.json` format. docs/kp-profile.schema.json describes it.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

#include "profile/profile.hpp"

namespace kp {

inline constexpr std::string_view kProfileSuffix = ".kp.json";
inline constexpr std::string_view kProfileFormat = "kokkos-tools-profile";
inline constexpr int kProfileVersion = 1;
inline constexpr std::size_t kLargestProfile = 256U << 20U;
inline constexpr std::array<std::string_view, 3> kCopyTypeNames{"transfer", "fill", "self"};

std::string to_json(const Profile& profile);

/// Throws std::runtime_error with the cause.
Profile profile_from_json(std::string_view text);

}  // namespace kp
