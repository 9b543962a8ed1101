// Replays that put one pair of accesses to the test.
#pragma once

#include "races/pairing.hpp"

namespace kp::check {

struct Verdict {
  bool is_race;
  Race race;  ///< With its shape and its parties.
};

/// Holds the first thread just before its access, and sees whether the second makes its own.
Verdict try_pair(Replay& replay, const Pair& pair);

/// A hash of all that the reader does once it has read the pair's bytes, with these bits flipped.
/// Vector code reads lanes that it never uses, and then the flip makes no difference.
std::uint64_t outcome_of_read(Replay& replay, const Pair& pair, const Pair::Half& read,
                              std::uint8_t flip);

}  // namespace kp::check
