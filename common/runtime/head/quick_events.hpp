// The events of hot paths that are only counted. In a real program their cost is that of the cache
// lines that they touch, so these go by one guess, and leave all else to Frames.
#pragma once

#include "runtime/head/frames.hpp"

namespace kp::quick {

// Each returns false, having changed nothing, if the event needs the full treatment. None throws or
// sets `errno`.

/// `base` is the frame that stack marks count from.
[[gnu::always_inline]] inline bool begin(Thread& thread, const void* base, Kind kind,
                                         const char* label, DeviceId device) {
  Path& path = thread.paths.foreseen();
  if (path.calls + 1 >= path.next_timed || path.calls >= path.next_look || thread.must_time() ||
      path.parent != thread.position() || path.kind != kind ||
      path.detail != device.without_instance().bits || !thread.stack.has_room() ||
      (path.clocked.long_from != 0 && thread.is_in_unstamped_frame()) || !path.proof.fits(base) ||
      std::strcmp(path.announced_text, label) != 0)
    return false;
  ++path.calls;
  thread.paths.continue_from(path);
  if (is_kernel(kind) && device.is_asynchronous()) thread.unfenced.add(path, device);
  Frames::push_untimed(thread, path, path.reach, device, {});
  return true;
}

[[gnu::always_inline]] inline bool end_innermost(Thread& thread) {
  const Frame& frame = thread.stack.back();
  if (frame.pick == Pick::clocked) {
    const Nanoseconds time = thread.clock.read() - frame.start;
    if (KP_RARELY(time >= frame.path->clocked.long_from)) return false;
    frame.path->clocked.add(time);
  } else if (frame.pick != Pick::untimed || frame.start != 0) {
    return false;
  }
  thread.cost.count_untimed_event();
  thread.move_to(frame.path->parent);
  thread.stack.pop_back();
  __builtin_prefetch(&thread.paths.foreseen());
  return true;
}

[[gnu::always_inline]] inline bool end_by_id(Thread& thread, Kind kind, std::uint64_t id) {
  if (thread.stack.empty() || thread.stack.back().id != id) return false;
  const DeviceId device = thread.stack.back().device;
  if (!end_innermost(thread)) return false;
  if (kind == Kind::fence && device.is_asynchronous()) thread.unfenced.end_fence(device);
  return true;
}

[[gnu::always_inline]] inline bool pop_region(Thread& thread) {
  Path* region = thread.position();
  if (region->kind != Kind::region || thread.stack.back().inner_pushes > 0 ||
      !end_innermost(thread))
    return false;
  thread.latest_region = region;
  return true;
}

}  // namespace kp::quick
