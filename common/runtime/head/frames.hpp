// The hot path: turns begin and end callbacks into well-nested frames, and fences and times them.
#pragma once

#include "runtime/head/run_state.hpp"
#include "runtime/head/time_sampler.hpp"

namespace kp {

/// Finds or adds a path that could not be guessed, under the thread's innermost frame. For a folded
/// path, `label` goes into `thread.latest_names`. A region that is too deep gets the innermost
/// path.
Path& find_path(RunState& run, Thread& thread, Kind kind, std::uint32_t detail,
                std::string_view label);

/// As Head::add_twin.
Path* add_twin(RunState& run, Thread& thread, const Path& model, const char* label);

struct CopyEnd {
  const SpaceHandle& space;
  const char* label;
  const void* pointer;
};

class Frames {
 public:
  explicit Frames(RunState& run) : run_(run), chain_(run.chain) {}

  /// Comes first in each event.
  static void answer_any_tick(Thread& thread) {
    if (KP_RARELY(thread.tick.load(std::memory_order_relaxed) != 0))
      TimeSampler::answer_tick(thread);
  }

  DeviceId decode(std::uint32_t device) const {
    return KP_RARELY(has_narrow_device_ids.load(std::memory_order_relaxed))
               ? DeviceId::from_narrow(device)
               : DeviceId{device};
  }

  [[gnu::always_inline]] Path& path(Thread& thread, Kind kind, std::uint32_t detail,
                                    const char* label) {
    Path* guessed = thread.paths.guess(thread.position(), kind, detail, label);
    return KP_RARELY(guessed == nullptr) ? find_path(run_, thread, kind, detail, label) : *guessed;
  }

  /// Counts an event. Returns its path, or the twin that a SiteWatcher has given its stack.
  /// `before` was the thread's latest path, and `base` is the frame that stack marks count from.
  [[gnu::always_inline]] Path& count(Thread& thread, Path& before, Path& path, const void* base) {
    Path* own = before.next_sampled;
    if (own->announced != &path || own->calls >= own->next_look || !own->proof.fits(base)) {
      own = &path;
      if (const StackMark* mark = path.mark) own = mark->fits(base) ? mark->path : nullptr;
      if (KP_RARELY(own == nullptr || own->calls >= own->next_look))
        own = &look(thread, path, base);
      if (own->sample != nullptr && !own->is_folded()) foresee(before, *own, path);
    }
    if (own != &path) thread.paths.continue_from(*own);
    ++own->calls;
    return *own;
  }

  [[gnu::always_inline]] Path& count(Thread& thread, Kind kind, std::uint32_t detail,
                                     const char* label, const void* base) {
    Path& before = thread.paths.latest();
    Path& announced = path(thread, kind, detail, label);
    // Neither our own fences nor regions that are too deep get frames.
    if (KP_RARELY(kind == Kind::fence ? announced.reach == 0 : &announced == thread.position()))
      return announced;
    return count(thread, before, announced, base);
  }

  /// Returns the id that ends it; 0 if it was dropped.
  [[gnu::always_inline]] std::uint64_t begin_kernel(Thread& thread, Kind kind, const char* label,
                                                    DeviceId device, const void* base) {
    Path& kernel = count(thread, kind, device.without_instance().bits, label, base);
    Reach reach = kernel.reach;
    if (HeldBack& held = thread.held_back; held.launches > 0 && held.reach <= reach) {
      --held.launches;
      reach = held.reach;
    } else if (KP_RARELY(!chain_.launch_gates().empty())) {
      reach = reach_of_launch(thread, kernel);
    }
    const std::uint64_t id = open(thread, kernel, kind, reach, device);
    if (KP_RARELY(device.is_asynchronous()) && id != 0) thread.unfenced.add(kernel, device);
    return id;
  }

  [[gnu::always_inline]] std::uint64_t begin_call(Thread& thread, const char* label,
                                                  const Traffic& traffic, const void* base) {
    Path& call = count(thread, Kind::call, 0, label, base);
    return open(thread, call, Kind::call, call.reach, Frame::in_place_of_device(traffic.peer),
                {traffic.bytes, nullptr, nullptr});
  }

  [[gnu::always_inline]] void end_by_id(Thread& thread, Kind kind, std::uint64_t id) {
    if (!KP_RARELY(thread.stack.empty() || thread.stack.back().id != id ||
                   thread.stack.back().kind() != kind)) {
      if (kind == Kind::fence && KP_RARELY(!thread.unfenced.empty()))
        thread.unfenced.end_fence(thread.stack.back().device);
      close(thread, kind);
    } else if (id != 0) {
      end_out_of_order(thread, id);
    }
  }

  [[gnu::always_inline]] void push_region(Thread& thread, const char* label, const void* base) {
    Path& region = count(thread, Kind::region, 0, label, base);
    if (KP_RARELY(&region == thread.position())) {
      ++thread.stack.back().inner_pushes;
      return;
    }
    open(thread, region, Kind::region, region.reach, {});
  }

  /// Regions and copies end without an id: the innermost one does.
  [[gnu::always_inline]] void end_innermost(Thread& thread, Kind kind) {
    if (!thread.stack.empty() && thread.stack.back().kind() == kind) {
      if (Frame& frame = thread.stack.back(); kind == Kind::region) {
        if (KP_RARELY(frame.inner_pushes > 0)) return static_cast<void>(--frame.inner_pushes);
        thread.latest_region = frame.path;
      }
      close(thread, kind);
    } else {
      end_innermost_out_of_order(thread, kind);
    }
  }

  std::uint64_t begin_fence(Thread& thread, const char* label, DeviceId device, const void* base);
  void begin_copy(Thread& thread, CopyEnd to, CopyEnd from, std::uint64_t bytes, const void* base);
  void instant(Thread& thread, Kind kind, const char* label, const void* pointer, bool on_device);

  /// Ends what `thread` left open, flagged. `when` finishes a warning; if empty there is none.
  void abandon_all(Thread& thread, std::string_view when);

  /// Whether a fence at `place` of `thread` is sure to return. Either may be null.
  bool may_fence(const Thread* thread, const Path* place) const;
  /// Returns how long it took. Throws RunIsOver.
  Nanoseconds fence_in_handler(Thread& thread, DeviceId device);

  struct Opening {
    Path* path;  ///< Null if the frame is not to be opened.
    bool is_fenced;
  };
  struct Transfer {
    std::uint64_t bytes;
    const void* to;
    const void* from;
  };

  [[gnu::always_inline]] static Frame& push(Thread& thread, Opening opening, Pick pick, Reach reach,
                                            DeviceId device, const Transfer& transfer) {
    Frame& frame = thread.stack.push();
    frame.path = opening.path;
    frame.named = &named(thread, *opening.path);
    frame.thread = &thread;
    frame.id = ++thread.latest_id;
    frame.start = frame.stop = 0;
    frame.device = device;
    frame.reach = reach;
    frame.fenced = opening.is_fenced;
    frame.unfinished = false;
    frame.pick = pick;
    frame.bytes = transfer.bytes;
    frame.to = transfer.to;
    frame.from = transfer.from;
    frame.inner_pushes = 0;
    thread.recent_paths |= std::uint64_t{1} << (opening.path->index % 64);
    thread.move_to(opening.path);
    return frame;
  }

  [[gnu::always_inline]] static Frame& push_untimed(Thread& thread, Path& path, Reach reach,
                                                    DeviceId device, const Transfer& transfer) {
    thread.cost.count_untimed_event();
    Frame& frame = push(thread, {&path, false}, Pick::untimed, reach, device, transfer);
    if (path.clocked.long_from != 0) {
      frame.pick = Pick::clocked;
      frame.stall = thread.cost.stalled();
      frame.start = thread.clock.read();
    }
    return frame;
  }

  bool is_sampling() const { return studied_from != UINT64_MAX; }

  // Set before any thread enters.
  SiteWatcher* site_watcher = nullptr;
  std::uint64_t studied_from = UINT64_MAX;  ///< The call from which a path has a sample.

  std::atomic<bool> has_narrow_device_ids{false};
  /// Regions were not followed from the start, so a pop with none open is no fault.
  std::atomic<bool> may_have_missed_pushes{false};

 private:
  // `kind` repeats the path's, as a constant that picks the route at compile time.
  [[gnu::always_inline]] std::uint64_t open(Thread& thread, Path& path, Kind kind, Reach reach,
                                            DeviceId device, Transfer transfer = {}) {
    if (path.calls < path.next_timed && !thread.must_time()) {
      if (path.clocked.long_from != 0) stamp_any_untimed(thread);
      return push_untimed(thread, path, reach, device, transfer).id;
    }
    const Route& route = chain_.route(kind);
    Opening opening{&path, false};
    if (route.first_fenced < reach && KP_RARELY(needs_fences())) {
      opening = fence_before(thread, path, device);
      if (opening.path == nullptr) return 0;
    }
    stamp_any_untimed(thread);
    thread.time_next_frame(false);
    Frame& frame = push(thread, opening, Pick::timed, reach, device, transfer);
    const std::uint64_t id = frame.id;
    frame.untimed_before = thread.cost.untimed_events();
    frame.stall = thread.cost.stalled();

    if (route.first_listener >= reach) return id;
    if (route.has_begin_handlers) {
      begin_with_handlers(route, frame);
    } else if (route.first_timed < reach) {
      frame.start = thread.clock.read();
    }
    return id;
  }

  [[gnu::always_inline]] void close(Thread& thread, Kind kind) {
    KP_RARELY(thread.stack.back().fenced) ? fence_and_finish(thread) : finish(thread, kind);
  }

  [[gnu::always_inline]] void finish(Thread& thread, Kind kind) {
    Frame& frame = thread.stack.back();
    if (frame.pick != Pick::timed && frame.start != 0 &&
        TimeSampler::has_turned_out_long(thread, frame))
      frame.pick = Pick::late;
    const Route& route = chain_.route(kind);
    if (frame.pick == Pick::untimed || frame.pick == Pick::clocked) {
      thread.cost.count_untimed_event();
      if (contains(kCopies | kCalls, kind))
        chain_.tell(route.end, frame.reach, [&](Tool& tool) { tool.count(frame); });
    } else if (const Reach reach = frame.reach; route.first_listener < reach) {
      if (route.first_timed < reach) stop(thread, frame);
      chain_.tell(route.end, reach, [&](Tool& tool) { tool.end(frame); });
    }
    thread.move_to(frame.path->parent);
    thread.stack.pop_back();
  }

  [[gnu::always_inline]] void stop(Thread& thread, Frame& frame) {
    frame.stop = thread.clock.read();
    frame.stall = thread.cost.stalled() - frame.stall;
    frame.stands_for = 1;
    // Leaving out the fences of some calls would change the times of the others.
    if (frame.path->calls >= studied_from && !frame.fenced) time_sampler_.settle(thread, frame);
  }

  static void stamp_any_untimed(Thread& thread) {
    if (thread.is_in_unstamped_frame()) TimeSampler::stamp_open_frames(thread);
  }

  static void foresee(Path& before, Path& own, const Path& announced) {
    before.next_sampled = &own;
    own.announced = &announced;
    own.announced_text = announced.text;
    if (announced.mark != nullptr) own.proof = static_cast<const StackProof&>(*announced.mark);
  }

  static const Path& named(const Thread& thread, const Path& path) {
    return KP_RARELY(path.is_folded()) ? thread.latest_names->path : path;
  }

  bool needs_fences() const {
    return (run_.is_asynchronous() || chain_.forced_fences()) &&
           run_.fence.load(std::memory_order_relaxed) != nullptr;
  }
  void begin_with_handlers(const Route& route, Frame& frame);
  Opening fence_before(Thread& thread, Path& path, DeviceId device);
  void fence_and_finish(Thread& thread);
  /// False if the run ended meanwhile; the thread must then touch nothing.
  bool fence(Thread& thread, DeviceId device);

  [[gnu::noinline]] Path& look(Thread& thread, Path& path, const void* base) const;
  Reach reach_of_launch(Thread& thread, const Path& kernel);
  void abandon_innermost(Thread& thread, std::string_view when);
  void end_out_of_order(Thread& thread, std::uint64_t id);
  void end_innermost_out_of_order(Thread& thread, Kind kind);
  /// Abandons the frames above it first, and opens the regions among them again afterwards.
  template <bool HasFenced = false>
  void end_at_depth(Thread& thread, std::size_t depth);

  RunState& run_;
  const Chain& chain_;
  TimeSampler time_sampler_{run_};
};

}  // namespace kp
