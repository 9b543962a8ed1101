// Times only a sample of the calls of hot, short paths, and catches the others that turn out long.
//
// Samples alone lose slow steps, and a tenth of such a path's time. So a call that can afford it is
// clocked: it reads the clock at both ends, but only adds to a sum in its path. For the shortest
// calls, a thread of ours sets each thread's tick, which an event only loads. A tick stamps the
// open untimed frames, and a stamped frame reads the clock as it ends. The tools' own stalls are
// summed exactly and kept out of the samples, so that none passes for a slow step.
#pragma once

#include <mutex>

#include "runtime/head/run_state.hpp"

namespace kp {

class TimeSampler {
 public:
  explicit TimeSampler(RunState& run) : run_(run) {}

  /// Before the thread's next event is handled, if it has been nudged.
  [[gnu::noinline]] static void answer_tick(Thread& thread);
  /// Before a frame in an untimed one reads the clock.
  [[gnu::noinline]] static void stamp_open_frames(Thread& thread);
  /// As a frame with a `start` ends that was not timed. False, with its time added to its path's
  /// sample, unless it is to count as timed after all.
  [[gnu::noinline]] static bool has_turned_out_long(Thread& thread, const Frame& frame);

  /// For a timed frame of a hot path, once it has its stop.
  [[gnu::noinline]] void settle(Thread& thread, Frame& frame);

 private:
  /// False if there can be none; every call must then look at the clock.
  bool has_ticks();

  RunState& run_;
  std::once_flag first_use_;
  bool has_ticks_ = false;
};

}  // namespace kp
