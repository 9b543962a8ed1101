#include "runtime/head/frames.hpp"

#include <algorithm>

namespace kp {
namespace {

std::string describe(const Path& path) {
  if (path.copy != nullptr) return "the copy to " + in_quotes(path.copy->to_label);
  return formatted("{} {}", is_kernel(path.kind) ? "kernel" : name_of(path.kind),
                   in_quotes(path.label()));
}

// Kokkos reports a fill as a copy from a host scalar. A View may carry the same label, but then
// its data follow the header of a live allocation.
bool is_fill(const CopyEnd& from, MemorySpace& space) {
  const std::string_view label = from.label;
  if (space.name != "Host" || (label != "Scalar" && label != "(none)")) return false;
  const std::lock_guard lock(space.family.lock);
  const auto address = reinterpret_cast<std::uintptr_t>(from.pointer);
  const auto follows_header = [&](std::uintptr_t size) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only a key, never followed.
    return space.blocks.find(reinterpret_cast<const void*>(address - size)) != nullptr;
  };
  return !follows_header(128) && !follows_header(256);
}

/// `key` is the two labels with a null between, or one that stands for both.
CopyRoute route_of(std::string_view key, const MemorySpace& to, const MemorySpace& from,
                   CopyType type) {
  const std::size_t null = key.find('\0');
  return {std::string(key.substr(0, null)), to.name,
          std::string(null == std::string_view::npos ? key : key.substr(null + 1)), from.name,
          type};
}

template <class Matches>
std::optional<std::size_t> innermost_depth(const Thread& thread, Matches matches) {
  const auto found = std::find_if(thread.stack.rbegin(), thread.stack.rend(), matches);
  if (found == thread.stack.rend()) return std::nullopt;
  return static_cast<std::size_t>(thread.stack.rend() - found - 1);
}

}  // namespace

Path& Frames::look(Thread& thread, Path& path, const void* base) const {
  if (path.mark == nullptr) path.next_look = SiteWatcher::kNever;  // Also if the watcher throws.
  return site_watcher != nullptr ? site_watcher->look(thread, path, base) : path;
}

Reach Frames::reach_of_launch(Thread& thread, const Path& kernel) {
  for (const Listener& gate : chain_.launch_gates()) {
    if (gate.position >= kernel.reach) break;
    const bool is_first = &gate == chain_.launch_gates().data();
    const Verdict verdict = gate.tool->passes_launch(thread, kernel, is_first);
    const auto up_to_the_gate = static_cast<Reach>(gate.position + 1);
    if (is_first) thread.held_back = {verdict.held_back_next, up_to_the_gate};
    if (!verdict.passes) return up_to_the_gate;
  }
  return kernel.reach;
}

std::uint64_t Frames::begin_fence(Thread& thread, const char* label, DeviceId device,
                                  const void* base) {
  if (thread.fencing) return 0;
  Path& fence = count(thread, Kind::fence, device.without_instance().bits, label, base);
  if (fence.reach == 0) return 0;
  Reach reach = chain_.ungated_reach();
  if (reach < chain_.size() || !chain_.launch_gates().empty()) {
    // A kernel is at most a few frames away, so a deep stack of regions is not searched.
    constexpr std::size_t kNearby = 8;
    const auto nearby =
        thread.stack.rbegin() + static_cast<std::ptrdiff_t>(std::min(kNearby, thread.stack.size()));
    const auto kernel = std::find_if(thread.stack.rbegin(), nearby,
                                     [](const Frame& frame) { return is_kernel(frame.kind()); });
    if (kernel != nearby) reach = kernel->reach;
  }
  return open(thread, fence, Kind::fence, reach, device);
}

void Frames::begin_copy(Thread& thread, CopyEnd to, CopyEnd from, std::uint64_t bytes,
                        const void* base) {
  const MemorySpace& to_space = run_.memory.space(to.space);
  MemorySpace& from_space = run_.memory.space(from.space);
  CopyType type = CopyType::transfer;
  if (is_fill(from, from_space)) {
    type = CopyType::fill;
  } else if (to.pointer == from.pointer && &to_space == &from_space) {
    type = CopyType::onto_itself;
  }

  const std::string& key = thread.scratch.assign(to.label).append(1, '\0').append(from.label);
  const std::uint32_t detail =
      to_space.index << 17U | from_space.index << 2U | static_cast<std::uint32_t>(type);
  Path& before = thread.paths.latest();
  Path& copy = find_path(run_, thread, Kind::copy, detail, key);
  if (copy.copy == nullptr)
    copy.copy = thread.paths.keep(route_of(copy.label(), to_space, from_space, type));
  if (copy.is_folded()) {
    OwnNames& names = *thread.latest_names;
    names.path.copy = &(names.route = route_of(key, to_space, from_space, type));
  }
  open(thread, count(thread, before, copy, base), Kind::copy, copy.reach, {},
       {bytes, to.pointer, from.pointer});
}

void Frames::instant(Thread& thread, Kind kind, const char* label, const void* pointer,
                     bool on_device) {
  Frame frame{};
  frame.path = &path(thread, kind, on_device ? 1 : 0, label);
  frame.named = &named(thread, *frame.path);
  frame.thread = &thread;
  frame.reach = chain_.size();
  frame.to = pointer;
  ++frame.path->calls;
  if (chain_.route(kind).first_timed < frame.reach) frame.start = frame.stop = thread.clock.read();
  chain_.tell(kind, [&](Tool& tool) { tool.instant(frame); });
}

// A host kernel holds a mutex that Kokkos's fence takes, and its workers' events come on threads
// that have nothing open themselves.
bool Frames::may_fence(const Thread* thread, const Path* place) const {
  if (thread != nullptr &&
      (thread->fencing || (place != nullptr && place->host_kernel != HostKernel::none)))
    return false;
  bool has_workers = false;
  run_.threads.for_each([&](const Thread& other) {
    has_workers =
        has_workers || (&other != thread && other.position()->host_kernel == HostKernel::threaded);
  });
  return !has_workers;
}

Frames::Opening Frames::fence_before(Thread& thread, Path& path, DeviceId device) {
  if (!may_fence(&thread, thread.position())) {
    if (is_kernel(path.kind) && device.is_asynchronous()) {
      run_.warnings.warn("unfenced",
                         "{} was launched while a host kernel ran, when a fence could hang; "
                         "such launches show their launch times only.",
                         describe(path));
    }
    return {&path, false};
  }
  if (!fence(thread, device)) return {nullptr, false};
  if (thread.position() == path.parent) return {&path, true};
  // The fence itself opened or closed a frame.
  Path& moved = find_path(run_, thread, path.kind, path.detail, std::string(path.label()));
  if (&moved == thread.position()) return {nullptr, false};
  --path.calls;
  ++moved.calls;
  return {&moved, true};
}

void Frames::fence_and_finish(Thread& thread) {
  const Frame frame = thread.stack.back();  // A copy, since the fence may send events.
  if (may_fence(&thread, frame.path->parent) && !fence(thread, frame.device)) return;
  const auto depth = innermost_depth(thread, [&](const Frame& it) { return it.id == frame.id; });
  if (depth) end_at_depth<true>(thread, *depth);
}

// A fence can wait for minutes, or for ever, so the thread steps outside: reports need not wait.
bool Frames::fence(Thread& thread, DeviceId device) {
  const Nanoseconds began = thread.cost.is_timing() ? thread.clock.read() : 0;
  thread.fencing = true;
  thread.leave();
  try {
    run_.fence.load(std::memory_order_relaxed)(device.bits);
  } catch (...) {
    run_.warnings.warn("fence failed", "a fence failed ({}); times may be too short.",
                       describe_exception());
  }
  thread.fencing = false;
  if (run_.threads.enter() == nullptr) return false;
  thread.unfenced.clear();
  if (began != 0) thread.cost.leave_out(thread.clock.read() - began);
  return true;
}

Nanoseconds Frames::fence_in_handler(Thread& thread, DeviceId device) {
  const Nanoseconds began = thread.clock.read();
  if (!fence(thread, device)) throw RunIsOver();
  return thread.clock.read() - began;
}

void Frames::begin_with_handlers(const Route& route, Frame& frame) {
  const auto begin = [&](Tool& tool) { tool.begin(frame); };
  chain_.tell(route.begin_before_clock, frame.reach, begin);
  frame.stall = frame.thread->cost.stalled();
  if (route.first_timed < frame.reach) frame.start = frame.thread->clock.read();
  chain_.tell(route.begin_after_clock, frame.reach, begin);
}

void Frames::abandon_innermost(Thread& thread, std::string_view when) {
  Frame& frame = thread.stack.back();
  if (!when.empty()) {
    run_.warnings.warn(frame.kind() == Kind::region ? "open region" : "open frame",
                       "{} was still open {}; it was closed there and flagged as unfinished.",
                       describe(*frame.named), when);
  }
  answer_any_tick(thread);
  // It may be untimed, or a handler that exits may have cut in before it got its start.
  if (frame.start == 0) TimeSampler::stamp_open_frames(thread);
  frame.unfinished = true;
  frame.fenced = false;  // The back ends may be gone.
  finish(thread, frame.kind());
}

void Frames::abandon_all(Thread& thread, std::string_view when) {
  while (!thread.stack.empty()) abandon_innermost(thread, when);
}

template <bool HasFenced>
void Frames::end_at_depth(Thread& thread, std::size_t depth) {
  std::vector<std::string> regions;
  while (thread.stack.size() > depth + 1) {
    const Frame& frame = thread.stack.back();
    if (frame.kind() == Kind::region) regions.emplace_back(frame.label());
    abandon_innermost(thread, "at the end of " + describe(*thread.stack[depth].named));
  }
  if constexpr (HasFenced) {
    finish(thread, thread.stack.back().kind());
  } else {
    close(thread, thread.stack.back().kind());
  }
  // The program still counts these as open, and its pops must not take the regions round them.
  for (auto region = regions.rbegin(); region != regions.rend() && thread.is_inside(); ++region) {
    push_region(thread, region->c_str(), __builtin_frame_address(0));
  }
}

void Frames::end_out_of_order(Thread& thread, std::uint64_t id) {
  if (const auto depth = innermost_depth(thread, [&](const Frame& it) { return it.id == id; })) {
    end_at_depth(thread, *depth);
  } else {
    run_.warnings.warn("open frame",
                       "a kernel or fence ended that is not open on its thread; ignoring it.");
  }
}

void Frames::end_innermost_out_of_order(Thread& thread, Kind kind) {
  if (const auto depth =
          innermost_depth(thread, [&](const auto& it) { return it.kind() == kind; })) {
    end_at_depth(thread, *depth);
  } else if (kind == Kind::copy) {
    run_.warnings.warn("extra copy end", "a deep copy ended that had not begun; ignoring it.");
  } else if (may_have_missed_pushes) {
    return;
  } else if (thread.latest_region == nullptr) {
    run_.warnings.warn("extra pop", "popRegion was called with no region open; ignoring it.");
  } else {
    run_.warnings.warn("extra pop",
                       "popRegion was called with no region open (the latest was {}); ignoring it.",
                       in_quotes(thread.latest_region->label()));
  }
}

}  // namespace kp
