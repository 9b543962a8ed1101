#pragma once

#include "runtime/head/run_state.hpp"

namespace kp {

/// Finds the paths that a thread could not guess, adds new ones, and keeps their number bounded.
class PathFinder {
 public:
  explicit PathFinder(RunState& run) : run_(run) {}

  /// Under the thread's innermost frame. For a folded path, `label` goes into
  /// `thread.latest_names`. A region that is too deep for a path gets the innermost one itself.
  Path& find(Thread& thread, Kind kind, std::uint32_t detail, std::string_view label);

 private:
  [[gnu::noinline]] Path& add(Thread& thread, PathKey key);
  [[gnu::noinline]] Path& find_beyond_limit(Thread& thread, PathKey key);
  void classify(Path& path);
  Folding folding_for(Kind kind, std::string_view label) const;

  RunState& run_;
  std::atomic<std::size_t> count_{0};  // Of all threads.
  std::atomic<bool> has_folded_{false};
  std::atomic<bool> has_lumped_{false};
};

}  // namespace kp
