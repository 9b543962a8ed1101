// The `.kp.json` format. docs/kp-profile.schema.json describes it.
#pragma once

#include <stdexcept>

#include "formats/json/field.hpp"
#include "formats/profile/profile.hpp"

namespace kp {

inline constexpr std::string_view kProfileSuffix = ".kp.json";
inline constexpr json::Format kProfileFormat{
    "kokkos-tools-profile", 2, "a Kokkos Tools profile (KOKKOS_TOOLS_PROFILE=1 writes one)"};
/// What a dying process leaves if it cannot write its profile.
inline constexpr std::string_view kEndSuffix = ".kp_end";
inline constexpr json::Format kEndFormat{"kokkos-tools-end", 1, "an end record"};
inline constexpr std::size_t kLargestProfile = 256U << 20U;

std::string to_json(const Profile& profile);

// These throw std::runtime_error with the cause.

/// Only `kp` upgrades what an earlier release wrote. Symbols that are `known`, as from another
/// rank, are left out: they are much of a file, and the same in each.
Profile profile_in(const json::Field& file, const Code* known = nullptr);
inline Profile profile_from_json(std::string text) {
  return profile_in(json::Document(std::move(text), kProfileFormat).root());
}
/// Reads no more than the description of the run and its ranks.
Profile profile_heading_from_json(std::istream& in);

}  // namespace kp
