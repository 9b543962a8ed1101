// Whether the run had its cores. Where it did not, its times say little about the program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/profile/profile.hpp"

namespace kp {

/// Threads that are confined to fewer processors than they are.
struct Crowding {
  std::vector<int> ranks;
  std::size_t threads = 0;
  std::vector<int> cpus;
  /// Its host has fewer processors than the threads of all its ranks, so no binding would help.
  bool is_host_full = false;

  double load() const {
    return ratio(static_cast<double>(threads), static_cast<double>(cpus.size()));
  }
};

struct Contention {
  explicit Contention(const Profile& profile);

  bool matters() const { return share >= 0.05 && seconds >= 0.01; }

  // These are of the rank that was longest without a core, since all others may have waited for it.
  bool is_known = false;
  double seconds = 0;
  double share = 0;  ///< Of its run.
  int rank = 0;

  std::optional<Crowding> crowding;  ///< The tightest.
};

}  // namespace kp
