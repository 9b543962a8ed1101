// What tools receive. The runtime has repaired the stream: frames nest, and each one ends.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/base/clock.hpp"
#include "runtime/kokkos/timing.hpp"
#include "runtime/state/path.hpp"

namespace kp {

class Thread;
class MemorySpace;

/// What a call moves. As it begins, `peer` is a rank that it may wait for; as it ends, the one that
/// it sent to.
struct Traffic {
  std::uint64_t bytes = 0;
  int peer = -1;  ///< None if negative. As an optional, it added two fifths to a call.
};

/// Under a budget, most calls of a hot, short path are only counted.
enum class Pick : std::uint8_t {
  timed,
  clocked,  ///< It reaches no tool, and only adds to its path's ClockedCalls.
  untimed,  ///< Not even that. Its `start` is 0, or else some time at which it was open already.
  late,     ///< One of those two that turned out long, and so gets an `end` with no `begin`.
};

/// A kernel, region, copy, fence or call; or a mark or DualView event, which stops as it starts.
struct Frame {
  Path* path;
  /// `path`, unless that is folded: then one with the frame's own names, for as long as the frame.
  const Path* named;
  Thread* thread;
  std::uint64_t id;
  Nanoseconds start;  ///< Read only for the kinds that a tool asks to have timed.
  Nanoseconds stop;
  DeviceId device;
  Reach reach;
  bool fenced;
  bool unfinished;  ///< The runtime ended it, because the program did not.
  Pick pick;
  std::uint32_t stands_for;  ///< The calls that it is typical of, itself included.
  std::uint64_t bytes;       ///< This and the pointers are set for copies; `to` also for DualViews.

  const void* to;
  const void* from;
  /// Pushes that were too deep to get frames of their own, and are still open.
  std::uint64_t inner_pushes;
  /// In `end`: the part of its duration in which the tools held the thread up.
  Nanoseconds stall;
  std::uint64_t untimed_before;  ///< The thread's `cost.untimed_events()` at its begin.

  Kind kind() const { return path->kind; }
  std::string_view label() const { return named->label(); }
  Nanoseconds duration() const { return stop - start; }
  Nanoseconds own_duration() const { return std::max<Nanoseconds>(duration() - stall, 0); }

  // A call has no device, so its peer takes that place and the frame stays small.
  static DeviceId in_place_of_device(int peer) {
    return {peer >= 0 ? static_cast<std::uint32_t>(peer) + 1 : 0};
  }
  std::optional<int> peer() const {
    return kind() == Kind::call && device.bits != 0
               ? std::optional(static_cast<int>(device.bits - 1))
               : std::nullopt;
  }
};

/// An allocation or a free. Those of one space arrive one at a time, with `space` up to date.
struct MemoryEvent {
  Thread* thread;
  const MemorySpace* space;
  const char* label;
  const void* pointer;
  std::uint64_t bytes;
  Nanoseconds time;
  bool is_free;
  /// Where the block was allocated, if by this thread and a tool asked for allocation sites.
  const Path* site;
  /// It happened unseen, some time ago: the block is in use already, or must not be touched.
  bool is_late = false;
};

enum class SectionStep : std::uint8_t { create, start, stop, destroy };

/// Sections may overlap and may move between threads. Their events arrive one at a time.
struct Section {
  std::string label;
  std::uint32_t id = 0;
  Nanoseconds start = 0;
  Nanoseconds stop = 0;
  bool running = false;
  bool unfinished = false;
};

/// Work that a device did, as the device timed it, on the host's clock.
struct DeviceActivity {
  enum class Type : std::uint8_t { kernel, copy, fill };

  Type type;
  Thread* thread;         ///< The launching thread; null if the launch was not seen.
  const Path* path;       ///< The innermost frame at the launch.
  std::string_view name;  ///< The device's own name for it; may be empty.
  std::uint32_t device;
  std::uint32_t stream;
  Nanoseconds start;
  Nanoseconds stop;
  std::uint64_t bytes;
};

/// A reading of something that a tool watches, such as power.
struct Counter {
  std::string_view name;
  std::string_view unit;
  Nanoseconds time;
  double value;
};

struct Report {
  Occasion occasion;
  Nanoseconds time;

  /// No event follows, and every frame has been ended.
  bool is_last() const { return occasion <= Occasion::fatal_signal; }
  bool is_partial() const { return kp::is_partial(occasion); }
};

inline constexpr std::string_view kPartialNotice = "PARTIAL: written before the program's end";

}  // namespace kp
