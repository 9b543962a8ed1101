#include "windows.hpp"

#include <utility>

namespace kp {

namespace {

/// `calls` are all of the path's that have begun, but for one that we are being told of.
void note_calls(WorkLedger::Account& account, std::uint64_t calls) {
  account.untimed.store(calls - std::min(calls, account.calls.load(std::memory_order_relaxed)),
                        std::memory_order_relaxed);
}

}  // namespace

void charge_to_tools(const Run& run, const Frame& frame, Nanoseconds time) {
  if (run.facts.metering == Metering::some_events) frame.thread->stall(*frame.path->parent, {time});
}

Windows::Windows(const Run& run, Attachable& recorder, DeviceDetails& details, double budget,
                 Nanoseconds fixed_length)
    : ledger(run.start),
      callers(run),
      run_(run),
      recorder_(recorder),
      details_(details),
      is_limited_(budget > 0 || fixed_length > 0),
      followers_(run,
                 [](Thread& thread) {
                   auto follower = std::make_unique<Follower>();
                   follower->latest_frame = thread.latest_id - 1;
                   return follower;
                 }),
      schedule_(fixed_length > 0 ? 0 : budget, run.start, run.unix_offset, fixed_length) {}

WorkLedger::Account& Windows::account_of(Follower& follower, const Frame& frame) {
  WorkLedger::Account*& account = follower.accounts[*frame.path];
  if (KP_RARELY(account == nullptr)) account = &ledger.account_of(frame.thread, frame.path);
  return *account;
}

void Windows::begin(const Frame& frame) {
  using Need = WindowSchedule::Need;
  constexpr std::uint64_t kEventsBetweenLooks = 32;
  constexpr auto kRelaxed = std::memory_order_relaxed;
  Follower& follower = followers_.of(*frame.thread);
  WorkLedger::Account& account = account_of(follower, frame);
  const Path& path = *frame.path;
  note_calls(account, path.calls - 1);
  if (path.calls < path.next_timed) ++follower.held_frames;
  // A window's ends must not part a kernel or copy from its work.
  if (is_limited_ && !contains(kKernels | kCopies, path.parent->kind)) {
    follower.has_launched = follower.has_launched || is_kernel(path.kind);
    if (KP_RARELY(path.calls >= account.due_at.load(kRelaxed))) {
      account.due_at = path.calls + 1 + path.calls / 4;  // If it gets no window, it asks again.
      look(follower, frame,
           std::exchange(account.has_new_label, false) ? Need::new_label : Need::rare_path);
    } else if (KP_RARELY(frame.id - follower.latest_frame >= kEventsBetweenLooks ||
                         frame.thread->clock.latest() >= follower.next_look ||
                         callers.is_stop_wanted())) {
      look(follower, frame, Need::none);
    }
  }
  follower.in_window.set(*frame.thread, details_.is_recording.load(kRelaxed));
  account.calls.store(account.calls.load(kRelaxed) + 1, kRelaxed);
  if (path.kind == Kind::region)
    account.balance.store(account.balance.load(kRelaxed) - frame.thread->clock.read(), kRelaxed);
}

void Windows::end(const Frame& frame) {
  Follower& follower = followers_.of(*frame.thread);
  if (frame.pick != Pick::timed) {
    follower.next_look = 0;  // A call that turned out long may be the first of a new phase.
    return;
  }
  if (frame.kind() == Kind::region) {
    std::atomic<Nanoseconds>& balance = account_of(follower, frame).balance;
    balance.store(balance.load(std::memory_order_relaxed) + frame.stop, std::memory_order_relaxed);
  } else if (is_kernel(frame.kind()) && frame.device.is_asynchronous()) {
    follower.launch_cost.add(frame, follower.in_window.is_set());
    if (!is_limited_) follower.launch_cost.count(launches_.exchange(0), launch_time_.exchange(0));
  }
}

// Those before a new phase must not count towards it.
void Windows::count_untimed_calls(Follower& follower, const Frame& beginning) {
  for (const Path& path : beginning.thread->paths.all()) {
    WorkLedger::Account* const* account = follower.accounts.find(path);
    if (account != nullptr && *account != nullptr && &path != beginning.path)
      note_calls(**account, path.calls);
  }
}

Nanoseconds Windows::cost_at(const Thread& thread, const Path& path) const {
  const Follower* follower = followers_.find(thread);
  return follower != nullptr ? follower->launch_cost.at(path) : 0;
}

void Windows::leave_out(const Frame& frame) {
  ++account_of(followers_.of(*frame.thread), frame).left_out;
}

void Windows::look(Follower& follower, const Frame& frame, WindowSchedule::Need need) {
  constexpr Nanoseconds kTimeBetweenLooks = 1'000'000;
  if (callers.is_stop_wanted()) {
    const Nanoseconds began = now();
    callers.stop_here();
    charge_to_tools(run_, frame, now() - began);
  }
  const std::lock_guard lock(mutex_);
  const Nanoseconds time = now();
  follower.next_look = time + kTimeBetweenLooks;
  if (is_switching_ || finished_at_ != 0) return;
  if (std::exchange(follower.has_launched, false) && !schedule_.is_open())
    latest_unrecorded_launch_ = time;
  schedule_.add_switching_cost(switching_cost_.exchange(0));
  Thread& thread = *frame.thread;
  const EventBatch events{frame.id - std::exchange(follower.latest_frame, frame.id),
                          std::exchange(thread.recent_paths, 0)};
  const Nanoseconds cost =
      launch_cost_.exchange(0) +
      follower.launch_cost.count(launches_.exchange(0), launch_time_.exchange(0)) +
      std::llround(static_cast<double>(std::exchange(follower.held_frames, 0)) *
                   thread.cost.of_timing_a_frame());
  schedule_.limit_to(run_.budget_left(thread, time));
  const WindowSchedule::Advice advice = schedule_.look(time, events, need, cost);
  if (advice.is_new_phase) count_untimed_calls(follower, frame);
  if (advice.is_new_phase) ledger.note_new_phase(time);
  if (advice.step == WindowSchedule::Step::begin_last_part) {
    ledger.begin_last_part(time);
    part_ = WorkLedger::Part::last;
    callers.begin_period();
  } else if (advice.step != WindowSchedule::Step::none && time >= next_attempt_) {
    advice.step == WindowSchedule::Step::open ? open(frame, time) : close(frame, time);
  }
}

void Windows::open(const Frame& frame, Nanoseconds began) {
  part_ = WorkLedger::Part::first;
  callers.begin_period();
  const bool is_attached = recorder_.attach();
  const Nanoseconds time = now();
  schedule_.add_switching_cost(time - began);
  charge_to_tools(run_, frame, time - began);
  if (!is_attached) {
    next_attempt_ = time + 1000 * (time - began);
    return;
  }
  ledger.open_window(time);
  schedule_.opened(time);
  details_.is_recording = true;
}

void Windows::close(const Frame& frame, Nanoseconds began) {
  if (const std::string reason = recorder_.reason_to_stay(); !reason.empty()) {
    next_attempt_ = INT64_MAX;
    return warn_of_staying(reason);
  }
  // The other threads pass through `look` on their way to stopping.
  is_switching_ = true;
  mutex_.unlock();
  bool is_as_before = false;
  const ApiCallers::Outcome outcome =
      callers.with_all_stopped([this] { recorder_.drain(); },
                               [&] {  // If this runs at all, it is waited for.
                                 recorder_.detach();
                                 details_.is_recording = false;
                                 is_as_before = ledger.close_window(began);
                               });
  mutex_.lock();
  is_switching_ = false;

  const Nanoseconds time = now();
  schedule_.add_switching_cost(time - began);
  charge_to_tools(run_, frame, time - began);
  if (outcome == ApiCallers::Outcome::done) {
    failures_in_a_row_ = 0;
    return schedule_.closed(time, is_as_before);
  }
  schedule_.failed_to_close(time, time - began);
  callers.begin_period();
  constexpr std::uint32_t kFailuresWorthAWarning = 5;
  if (++failures_in_a_row_ != kFailuresWorthAWarning) return;
  warn_of_staying(outcome == ApiCallers::Outcome::other_thread
                      ? "another thread that uses the GPU could not be stopped"
                      : "the GPU did not fall idle within a second");
}

void Windows::warn_of_staying(std::string_view reason) const {
  run_.warnings.warn(
      "stays attached",
      "recording the GPU may cost more than its budget: it cannot be paused, since {}.", reason);
}

void Windows::finish() {
  const std::lock_guard lock(mutex_);
  if (finished_at_ != 0) return;
  finished_at_ = now();
  ledger.finish(finished_at_);
}

std::optional<GpuRecording> Windows::summary() const {
  if (!is_limited_) return std::nullopt;
  GpuRecording recording = schedule_.summary(finished_at_ != 0 ? finished_at_ : now());
  recording.launch_time += seconds(launch_cost_ + allowed_cost_);
  recording.switching_time += seconds(switching_cost_);
  return recording;
}

}  // namespace kp
