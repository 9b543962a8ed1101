#include "windows.hpp"

#include <utility>

namespace kp {

void charge_to_tools(const Run& run, const Frame& frame, Nanoseconds time) {
  if (run.facts.metering == Metering::some_events)
    frame.thread->cost.charge(*frame.path->parent, time);
}

Windows::Windows(const Run& run, Attachable& recorder, DeviceDetails& details, double budget,
                 Nanoseconds fixed_length)
    : ledger(run.start),
      callers(run),
      run_(run),
      recorder_(recorder),
      details_(details),
      is_limited_(budget > 0 || fixed_length > 0),
      followers_(run),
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
  // A window's ends must not part a kernel or copy from its work.
  if (is_limited_ && !contains(kKernels | kCopies, path.parent->kind)) {
    follower.events.add({1, std::uint64_t{1} << (path.index % 64)});
    follower.has_launched = follower.has_launched || is_kernel(path.kind);
    if (KP_RARELY(path.calls >= account.due_at.load(kRelaxed))) {
      account.due_at = path.calls + 1 + path.calls / 4;  // If it gets no window, it asks again.
      look(follower, frame,
           std::exchange(account.has_new_label, false) ? Need::new_label : Need::rare_path);
    } else if (KP_RARELY(follower.events.count >= kEventsBetweenLooks ||
                         frame.thread->clock.latest() >= follower.next_look ||
                         callers.is_stop_wanted())) {
      look(follower, frame, Need::none);
    }
  }
  account.calls.store(path.calls, kRelaxed);
  if (path.kind == Kind::region)
    account.balance.store(account.balance.load(kRelaxed) - frame.thread->clock.read(), kRelaxed);
}

void Windows::end_region(const Frame& frame) {
  std::atomic<Nanoseconds>& balance = account_of(followers_.of(*frame.thread), frame).balance;
  balance.store(balance.load(std::memory_order_relaxed) + frame.stop, std::memory_order_relaxed);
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
  const WindowSchedule::Advice advice =
      schedule_.look(time, std::exchange(follower.events, {}), need, launch_cost_.exchange(0));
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
