// What the threads of a host kernel spend their time on, going by the sampled instructions.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "formats/profile/profile.hpp"
#include "support/source/places.hpp"

namespace kp {

enum class Spent : std::uint8_t {
  scalar,
  vector,
  division,
  square_root,
  mathematics,  ///< In the mathematical library.
  integers,     ///< With branches, moves and the accesses that hold nothing up.
  sequential_wait,
  scattered_wait,
  chained_wait,
  atomics,
  reference_counts,
  container_atomics,
  tiles,
  teams,
  launch,
  team_barriers,
  openmp,
  libraries,
  system,
  unknown,
};

struct SpentName {
  Spent part;
  std::string_view key;
  std::string_view phrase;  ///< Follows "in".
};
inline constexpr std::array<SpentName, 20> kSpentNames{{
    {Spent::scalar, "scalar", "scalar arithmetic"},
    {Spent::vector, "vector", "vector arithmetic"},
    {Spent::division, "division", "divisions"},
    {Spent::square_root, "square_root", "square roots"},
    {Spent::mathematics, "mathematics", "mathematical functions"},
    {Spent::integers, "integers", "integers, moves and branches"},
    {Spent::sequential_wait, "sequential_wait", "sequential accesses"},
    {Spent::scattered_wait, "scattered_wait", "strided or indirect accesses"},
    {Spent::chained_wait, "chained_wait", "loads that each need the one before"},
    {Spent::atomics, "atomics", "atomics"},
    {Spent::reference_counts, "reference_counts", "Views' reference counts"},
    {Spent::container_atomics, "container_atomics", "the atomics of Kokkos's maps and pools"},
    {Spent::tiles, "tiles", "Kokkos's code for tiles"},
    {Spent::teams, "teams", "Kokkos's code for teams"},
    {Spent::launch, "launch", "Kokkos's code for the launch"},
    {Spent::team_barriers, "team_barriers", "teams' barriers"},
    {Spent::openmp, "openmp", "OpenMP's start and barriers"},
    {Spent::libraries, "libraries", "calls of the C and C++ libraries"},
    {Spent::system, "system", "the operating system, as for new pages"},
    {Spent::unknown, "unknown", "code that could not be decoded"},
}};

using SpentParts = std::initializer_list<Spent>;

/// All times are of all threads together, and sums over ranks.
class TimeMix {
 public:
  TimeMix() = default;
  /// Of the samples at those of `nodes`.
  TimeMix(const Profile& profile, const std::vector<NodeId>& nodes);

  double total() const { return total_; }
  double share(SpentParts parts) const;
  /// The user's line with the most time in these parts.
  std::optional<SourcePlace> hottest_line(SpentParts parts) const;

  std::map<std::string, double> calls;  ///< The time in the libraries' functions.
  std::map<int, double> floats_by_bits;
  /// In loops by most of their floating-point instructions, whatever else they spend it on.
  double in_vector_loops = 0;
  double in_scalar_loops = 0;
  double in_plain_scalar_loops = 0;  ///< Those that could be vectorised.
  /// Some of the time is in code with no lines, which may be Kokkos's as well as the user's.
  double without_lines = 0;

 private:
  void add(Spent part, double time, const Code& code, StackId stack);

  double total_ = 0;
  std::map<Spent, double> times_;
  std::map<std::pair<Spent, SourcePlace>, double> lines_;
};

}  // namespace kp
