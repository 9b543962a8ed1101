// What the tools themselves cost a thread, so that their time is not taken for the program's.
#pragma once

#include <array>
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
  /// Counts an event. If this is true, call `start`, and after the event `stop`.
  bool is_due() { return --countdown_ == 0; }
  /// For an event that is due: true about once in a thousand events, whatever the metering.
  bool ends_round();
  /// False if the event is not to be timed after all. `place` is the innermost open path.
  bool start(Metering metering, ThreadClock& clock, const Path& place);
  void stop(ThreadClock& clock, const Path& place);
  /// For a fence within the event, which is the device's time and not the tools'.
  void leave_out(Nanoseconds time) { started_ += time; }
  bool is_timing() const { return place_ != nullptr; }

  /// For a cost outside any event.
  void charge(const Path& place, Nanoseconds time);

  /// The time measured with `path` innermost.
  Nanoseconds charged(const Path& path) const {
    return path.index < charged_.size() ? charged_[path.index] : 0;
  }
  /// The cost of each event that `charged` leaves out. It is a median, since an event in which the
  /// thread lost its core must not stand for others.
  Nanoseconds typical_event() const;

 private:
  std::uint32_t countdown_ = 1;
  Metering metering_ = Metering::off;
  std::uint16_t round_ = 0;
  const Path* place_ = nullptr;
  Nanoseconds started_ = 0;
  std::vector<Nanoseconds> charged_;
  std::size_t sample_count_ = 0;
  std::array<Nanoseconds, 255> samples_{};
};

}  // namespace kp
