// Finds the races of one launch, by replays in copies of the process. The first marks the words
// that one thread writes and another touches, and mostly finds none. The second pairs the accesses
// to those that no barrier parts. Each pair is then tried: one thread is held just before its
// access, and it is a race only if the other can still make its own. So no lock can mislead.
//
// The simpler ways see less. Comparing what the threads wrote in copies of their own misses a force
// of zero that two threads add, and running them in two orders misses any sum. Neither sees reads,
// and both need page protection to tell an atomic from a plain access: 26 us each on a Xeon in a
// virtual machine, against about 3 ns for a replayed one. Ordering accesses by every atomic, as if
// each were a lock, would hide one missing atomic among others, so only fences order them.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "process_copy.hpp"
#include "regions.hpp"

namespace kp::check {

/// A View's data, or a team's scratch memory.
struct Watched {
  std::uintptr_t start = 0;
  std::uint64_t bytes = 0;
  bool is_scratch = false;
};

struct Race {
  enum class Shape : std::uint8_t { both_update, both_write, read_and_write, against_atomic };
  struct Party {
    unsigned thread = 0;
    std::array<std::uintptr_t, 32> calls{};  ///< From the instruction outwards, up to a 0.
  };

  Shape shape = Shape::both_update;
  std::size_t watched = 0;
  std::uintptr_t address = 0;
  Party writer;
  Party other;
  bool has_barriers = false;  ///< The threads wait for each other elsewhere in the launch.
};

struct Findings {
  Ending ending = Ending::whole;  ///< Races may have been found all the same.
  std::vector<Race> races;        ///< At most one for each watched block.
  std::uint64_t steps = 0;
  bool was_shared = false;  ///< At least two threads touched what was watched.
};

class RaceSearch {
 public:
  /// Null if there can be none; `obstacle` then ends a sentence after "since".
  static std::unique_ptr<RaceSearch> make(std::string& obstacle);
  virtual ~RaceSearch() = default;

  /// `watched` is in the order of addresses. `most_steps` is for each replay.
  virtual Findings search(const std::vector<Share>& shares, const std::vector<Watched>& watched,
                          std::uint64_t most_steps) = 0;
};

}  // namespace kp::check
