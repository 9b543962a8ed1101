// Does what tools ask of the head.
#include "runtime/head/quick_events.hpp"
#include "runtime/head/session.hpp"
#include "runtime/head/watcher.hpp"

namespace kp {

std::uint64_t Session::begin_call(const char* label, const Traffic& traffic) {
  if (!run.facts.is_under_way || !contains(run.chain.events(), Kind::call)) return 0;
  const Visit visit(run.threads);
  if (visit.thread() == nullptr) return 0;
  Thread& thread = *visit.thread();
  Frames::answer_any_tick(thread);
  const void* base = __builtin_frame_address(0);
  if (!quick::begin(thread, base, Kind::call, label, {}))
    return frames.begin_call(thread, label, traffic, base);
  Frame& frame = thread.stack.back();
  frame.bytes = traffic.bytes;
  frame.device = Frame::in_place_of_device(traffic.peer);
  return frame.id;
}

void Session::end_call(std::uint64_t id, const std::optional<Traffic>& traffic) {
  if (id == 0) return;
  const Visit visit(run.threads);
  if (visit.thread() == nullptr) return;
  Frames::answer_any_tick(*visit.thread());
  if (FrameStack& stack = visit.thread()->stack;
      traffic && !stack.empty() && stack.back().id == id) {
    stack.back().bytes = traffic->bytes;
    stack.back().device = Frame::in_place_of_device(traffic->peer);
  }
  frames.end_by_id(*visit.thread(), Kind::call, id);
}

void Session::fence(DeviceId device) {
  // A tool hears of a kernel just before and after it runs, so the innermost frame does not count.
  const Thread* caller = run.threads.caller();
  if (!frames.may_fence(caller, caller != nullptr ? caller->position()->parent : nullptr)) return;
  if (const FenceFunction kokkos_fence = run.fence) kokkos_fence(device.bits);
}

std::optional<Nanoseconds> Session::timed_fence(Thread& thread, const Path& place,
                                                DeviceId device) {
  if (run.fence == nullptr || !frames.may_fence(&thread, &place)) return std::nullopt;
  return frames.fence_in_handler(thread, device);
}

bool Session::while_paused(const std::function<void()>& read) {
  if (!run.facts.is_under_way) return false;  // The tools are made within a pause.
  const Threads::Pause pause(run.threads);
  if (!pause || run.threads.is_closed()) return false;
  read();
  return true;
}

void Session::set_rank(int rank, int rank_count) {
  Process& process = run.process;
  if (!process.is_one_of_many() && rank_count > 1) {  // Its name is not that of the other ranks.
    if (process.run == process.launch) process.run.clear();
    process.launch.clear();
  }
  process.rank = rank;
  process.rank_count = rank_count;
  run.output.set_rank(rank);
}

void Session::note_abort(Cause cause, int code) { end_abruptly(cause, code); }

Timing Session::timing_for(const Wants& wants) const {
  const std::optional<bool> forced = run.chain.forced_fences();
  const bool can_fence = run.fence != nullptr;
  if (forced == true && can_fence) return Timing::fenced;
  const DeviceSource* source =
      wants.device_times_replace_fences ? run.services.find<DeviceSource>() : nullptr;
  if (source != nullptr && !source->uses_fences) return Timing::device;
  if (!run.is_asynchronous()) return Timing::synchronous;
  if (source != nullptr && can_fence) return Timing::device;
  return forced == false || !can_fence ? Timing::unfenced : Timing::fenced;
}

}  // namespace kp
