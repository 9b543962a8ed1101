// Replays that put one pair of accesses to the test.
#pragma once

#include <optional>

#include "pairing.hpp"

namespace kp::check {

struct Verdict {
  bool is_race;
  Race race;                ///< With its shape and its parties.
  std::uint64_t old_value;  ///< What a read would find without the store, and with it.
  std::uint64_t new_value;
};

/// Holds the first thread just before its access, and sees whether the second makes its own.
Verdict try_pair(Replay& replay, const Pair& pair);

/// What the reading thread of a pair leaves behind.
struct Outcome {
  std::uint64_t hash;  ///< Of what it stores elsewhere.
  std::optional<std::uint64_t> stored;

  bool operator==(const Outcome& other) const {
    return hash == other.hash && stored == other.stored;
  }
};

/// If its one read finds these bits flipped.
Outcome outcome_of_flip(Replay& replay, const Pair& pair, std::uint64_t bits);
/// If the element has this value by then. With `must_store`, it is not followed far unless it soon
/// stores there.
Outcome outcome_of_value(Replay& replay, const Pair& pair, std::uint64_t value, bool must_store);

}  // namespace kp::check
