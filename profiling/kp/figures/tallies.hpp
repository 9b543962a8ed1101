// What a run counts without noise, place by place.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "figures/sources.hpp"

namespace kp {

enum class Counted : std::uint8_t { fences, copies, allocations, kernels, messages };
/// They are the keys of a profile's coverage too.
inline constexpr std::array<std::string_view, 5> kCountedNames{"fences", "copies", "allocations",
                                                               "kernels", "messages"};
inline std::string_view name_of(Counted what) {
  return kCountedNames.at(static_cast<std::size_t>(what));
}

/// Sums over all ranks.
struct Tally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  bool exceeds(const Tally& other) const { return count > other.count || bytes > other.bytes; }
};

/// A call path, or one label's allocations there.
struct TallyPlace {
  NodeId node;
  const SpaceProfile* space = nullptr;
  const ViewGroup* views = nullptr;

  /// The Views' label and space; empty for a path.
  std::string detail() const;
  std::string text(const CallTree& tree) const;
  /// What Kokkos does within a kernel or copy has no line of its own, and so takes theirs.
  const SourceList& nearest_sources(const Sources& sources, const CallTree& tree) const;
};

std::vector<std::pair<TallyPlace, Tally>> tallies_of(const Profile& profile, Counted what);

}  // namespace kp
