#pragma once

#include <map>

#include "formats/position/position.hpp"
#include "pace_meter.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

/// Tells from outside, with no work at any event, whether a process is getting anywhere.
class Progress {
 public:
  explicit Progress(const Run& run) : run_(run), moved_(now()) {}

  /// Fills in the frames, the peer and the pace. Needs a pause.
  void look(Position& position);
  /// As of the latest look.
  Nanoseconds still_for() const { return looked_ - moved_; }

 private:
  /// The poll that `thread` has made most often since the previous look, if any.
  const Path* count_polls(const Thread& thread, std::uint64_t& frames);
  void measure_pace(const Path* place, Position& position);

  const Run& run_;
  const Path* step_ = nullptr;  // The outermost region or kernel that is called again and again.
  PaceMeter pace_;
  Nanoseconds moved_;
  Nanoseconds looked_ = moved_;
  std::uint64_t events_ = 0;
  std::vector<std::size_t> known_paths_;  // How many of each thread's have been searched for polls.
  std::vector<std::map<const Path*, std::uint64_t>> polls_;  // By thread; with their calls.
};

}  // namespace kp
