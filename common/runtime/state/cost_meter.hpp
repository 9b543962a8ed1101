// What the tools themselves cost a thread, so that their time is not taken for the program's.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/base/thread_clock.hpp"
#include "runtime/state/path.hpp"

namespace kp {

enum class Metering : std::uint8_t {
  off,
  /// Every event costs about the same, so a few are timed and stand for all.
  some_events,
  every_event,
};

class CostMeter {
 public:
  struct Charges {
    Nanoseconds cost = 0;
    Nanoseconds device_wait = 0;  ///< In our fences, for work that the program had queued.
  };

  /// Counts an event. If this is true, call `start`, and after the event `stop`.
  bool is_due() { return --countdown_ == 0; }
  /// For an event that is due: true about once in a thousand events, whatever the metering.
  bool ends_round();
  /// False if the event is not to be timed after all. `place` is the innermost open path.
  bool start(Metering metering, ThreadClock& clock, const Path& place);
  /// `boundary` is the event's own reading of the clock, where one frame's time ends and the
  /// other's begins.
  void stop(Nanoseconds boundary, Nanoseconds stopped, const Path& place);
  /// For a fence within the event, which is the device's time and not the tools'.
  void leave_out(Nanoseconds time) { started_ += time; }
  bool is_timing() const { return place_ != nullptr; }

  /// A begin or end that was only counted.
  void count_untimed_event() { ++untimed_events_; }
  std::uint64_t untimed_events() const { return untimed_events_; }

  /// See Thread::stall.
  void charge(const Path& place, Charges more);
  /// That much of an earlier wait has turned out to delay the program.
  void blame_wait(const Path& place, Nanoseconds time);
  /// The sum of all charges.
  Nanoseconds stalled() const { return stalled_; }

  /// What was measured with `path` innermost.
  Charges charged(const Path& path) const {
    return path.index < charged_.size() ? charged_[path.index] : Charges{};
  }
  // The nanoseconds of each event that `charged` leaves out.
  double timed_event() const { return timed_.mean(); }
  double untimed_event() const { return untimed_.mean(); }
  /// What it adds to counting the frame.
  double of_timing_a_frame() const;

 private:
  struct Mean {
    double sum = 0;
    double count = 0;

    double mean() const { return ratio(sum, count); }
  };

  Charges& charges_at(const Path& place);

  std::uint64_t untimed_events_ = 0;
  std::uint32_t countdown_ = 1;
  Metering metering_ = Metering::off;
  std::uint16_t round_ = 0;
  Nanoseconds stalled_ = 0;
  const Path* place_ = nullptr;
  Nanoseconds started_ = 0;
  Nanoseconds reading_ = 0;  // What one of the clock takes.
  std::uint64_t untimed_at_start_ = 0;
  std::vector<Charges> charged_;
  Mean timed_;
  Mean untimed_;
};

}  // namespace kp
