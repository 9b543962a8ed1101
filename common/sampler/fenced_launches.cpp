#include "fenced_launches.hpp"

#include "runtime/base/text.hpp"
#include "support/recording/student.hpp"

namespace kp {
namespace {

/// The first launch loads the kernel's code, and stands for no other.
constexpr std::uint64_t kAlwaysFenced = 2;

}  // namespace

void FencedLaunches::begin(const Frame& frame) {
  if (debt_.waited > 0) pay_debt_until(thread_.clock.read());
  if (frame.kind() == Kind::fence) {
    debt_ = {};  // The program would have waited here instead.
    if (trial_ && trial_->launch == 0) trial_.reset();
  } else if (trial_ && trial_->launch == 0 && trial_->device.bits == frame.device.bits) {
    trial_->launch = frame.id;
  } else if (!trial_ || trial_->launch == 0) {
    trial_.reset();
    if (frame.path->calls >= kernels_[*frame.path].next_pick) begin_trial(frame);
  }
  hold_.set(thread_, trial_ || debt_.waited > 0);
}

void FencedLaunches::end(const Frame& frame) {
  if (frame.kind() == Kind::fence) {
    if (!trial_) return;
    trial_->inner_wait += frame.duration();
    trial_->inner_stop = frame.stop;
    return;
  }
  latest_launch_ = frame.stop;
  if (trial_ && trial_->launch == frame.id) {
    frame.unfinished ? trial_.reset() : end_trial(frame);
  } else if (debt_.waited > 0) {
    pay_debt_until(frame.stop);
    debt_.busy_until +=
        std::max<Nanoseconds>(kernels_[*frame.path].waits.value() - rough_latency_, 0);
    if (debt_.busy_until - frame.stop >= debt_.waited) debt_ = {};  // The queue is as it was.
  }
  frame.path->next_timed = std::min(frame.path->next_timed, kernels_[*frame.path].next_pick);
  hold_.set(thread_, trial_ || debt_.waited > 0);
}

std::optional<Nanoseconds> FencedLaunches::fence(const Path& place, DeviceId device) {
  const std::optional<Nanoseconds> time = run_.head.timed_fence(thread_, place, device);
  if (time) thread_.stall(place, {0, *time});
  return time;
}

void FencedLaunches::begin_trial(const Frame& kernel) {
  constexpr std::uint64_t kTrialsForEachIdleFence = 16;
  const Path& place = *kernel.path->parent;
  const std::optional<Nanoseconds> drained = fence(place, kernel.device);
  if (!drained) return;
  trial_ = Trial{&place, kernel.id, kernel.device, thread_.clock.latest(), *drained};
  if (trials_++ > kTrialsForEachIdleFence && trials_ % kTrialsForEachIdleFence != 0) return;
  if (const std::optional<Nanoseconds> idle = fence(place, kernel.device)) {
    latency_.add_idle_fence(*idle);
    trial_->waited += *idle;
  }
}

// The next launch must come while this kernel runs.
bool FencedLaunches::wants_pair(const Kernel& it) const {
  constexpr std::uint64_t kEarlyTries = 24;
  constexpr Nanoseconds kLongestSteadyWait = 500'000;  // Its jitter would hide the latency.
  const Nanoseconds wait = it.waits.value();
  return it.waits.count() >= 3 && wait > 3 * latency_.launch() && wait < kLongestSteadyWait &&
         tried_pairs_ < kEarlyTries + trials_ / 16 && trials_ % 2 == 0;
}

void FencedLaunches::end_trial(const Frame& kernel) {
  Trial trial = *std::exchange(trial_, std::nullopt);
  const Kernel& it = kernels_[*kernel.path];
  if (trial.first_wait == 0 && trial.inner_wait == 0 && wants_pair(it)) {
    ++tried_pairs_;
    trial.launch = 0;
    trial.first_returned = kernel.stop;
    trial.first_wait = it.waits.value();
    trial_ = trial;
    return;
  }
  const Path& place = *kernel.path->parent;
  const std::optional<Nanoseconds> after = fence(place, kernel.device);
  if (!after) return;
  const Nanoseconds returned = thread_.clock.latest();
  const bool ended_within = trial.inner_wait > *after;
  const Nanoseconds wait = ended_within ? trial.inner_wait : returned - kernel.stop;
  Nanoseconds waits = wait;
  if (trial.first_wait == 0) {
    latency_.add_launch(kernel.own_duration() - trial.inner_wait);
    add_sample(kernel, wait);
  } else {
    waits = (ended_within ? trial.inner_stop : returned) - trial.first_returned;
    const bool was_queued = waits - wait < trial.first_wait - latency_.launch();
    if (was_queued && it.waits.count() >= 3)
      latency_.add_saving_of_pair(trial.first_wait + it.waits.value() - waits);
  }

  // The GPU was idle for all of the trial but its work, and as the first fence returned. A launch
  // is the program's own time, and costs it nothing new unless the GPU had work to do meanwhile.
  rough_latency_ = latency_.estimate(waits).time;
  const Nanoseconds idle =
      returned - trial.began - (waits - rough_latency_) + latency_.idle_fence();
  const Nanoseconds delay = std::clamp<Nanoseconds>(idle, 0, trial.waited + *after);
  blame(*trial.place, std::min(delay, trial.waited));
  blame(place, delay - std::min(delay, trial.waited));
  debt_ = {&place, debt_.waited + trial.waited + *after - delay, returned};
  if (trial.first_wait == 0) pick_next(kernel);
}

void FencedLaunches::add_sample(const Frame& kernel, Nanoseconds wait) {
  Kernel& it = kernels_[*kernel.path];
  const std::uint64_t launch = kernel.path->calls;
  if (it.waits.count() == kAlwaysFenced) ++repeated_kernels_;
  it.timed += static_cast<double>(wait);
  const auto skipped = static_cast<double>(launch - it.latest_pick - 1);
  // An interrupt in a wait would stand for hundreds of short launches.
  constexpr Nanoseconds kLongestInterrupt = 100'000;
  const Nanoseconds excess = it.waits.count() >= 3 ? wait - it.waits.value() : 0;
  const bool is_hiccup = 2 * excess > it.waits.value() && excess < kLongestInterrupt;
  if (is_hiccup) it.hiccups.add(skipped * static_cast<double>(excess));
  if (launch > 1) it.untimed.add(skipped, static_cast<double>(is_hiccup ? wait - excess : wait));
  it.waits.add(wait);
  const double work = it.timed + it.untimed.total(0);
  work_ += work - std::exchange(it.work, work);
}

void FencedLaunches::pick_next(const Frame& kernel) {
  constexpr double kShareOfBudget = 0.25;
  Kernel& it = kernels_[*kernel.path];
  const std::uint64_t launch = kernel.path->calls;
  const double rate = ratio(static_cast<double>(launch - std::exchange(it.latest_pick, launch)),
                            static_cast<double>(kernel.stop - it.latest_time));
  it.latest_time = kernel.stop;
  // Half of the samples go to all kernels alike, and half to those that take the time.
  const double part = (ratio(1, std::max(repeated_kernels_, 1.0)) + ratio(it.work, work_)) / 2;
  const double share = kShareOfBudget * run_.budget_left(thread_, kernel.stop);
  const double earned = share * static_cast<double>(kernel.stop - run_.start);
  const bool is_affordable = static_cast<double>(2 * delay_ - kOverheadAllowance) < earned;
  const double every = is_affordable ? 1 : ratio(recent_delay_ * rate, share * part);
  recent_delay_ *= 1 - 1.0 / static_cast<double>(std::min<std::uint64_t>(trials_ + 1, 16));
  // A kernel's launches at most double between two samples.
  const auto mean_gap = static_cast<std::uint64_t>(
      launch < kAlwaysFenced ? 1 : std::clamp(every, 1.0, static_cast<double>(launch) / 2));
  it.next_pick = launch + 1 + thread_.random() % (2 * mean_gap - 1);
}

void FencedLaunches::pay_debt_until(Nanoseconds time) {
  if (time <= debt_.busy_until) return;
  const Nanoseconds delay = std::min(time - std::exchange(debt_.busy_until, time), debt_.waited);
  debt_.waited -= delay;
  blame(*debt_.place, delay);
}

void FencedLaunches::blame(const Path& place, Nanoseconds delay) {
  thread_.cost.blame_wait(place, delay);
  delay_ += delay;
  recent_delay_ +=
      static_cast<double>(delay) / static_cast<double>(std::min<std::uint64_t>(trials_, 16));
}

FenceLatency::Estimate FencedLaunches::latency() const {
  std::vector<std::pair<Nanoseconds, std::uint64_t>> usual_waits;  // Each with its launches.
  std::uint64_t launches = 0;
  for (const Path& path : thread_.paths.all()) {
    const Kernel* it = kernels_.find(path);
    // An empty range sends nothing to the GPU, and a memset takes another way there.
    if (it == nullptr || it->waits.value() <= 2 * latency_.idle_fence() ||
        starts_with(path.label(), "Kokkos::View::"))
      continue;
    usual_waits.emplace_back(it->waits.value(), path.calls);
    launches += path.calls;
  }
  // The very shortest may be so by chance.
  std::sort(usual_waits.begin(), usual_waits.end());
  std::uint64_t shorter = 0;
  for (const auto& [wait, calls] : usual_waits) {
    if ((shorter += calls) > launches / 10) return latency_.estimate(wait);
  }
  return latency_.estimate(0);
}

void FencedLaunches::add_estimates(std::vector<UnrecordedWork>& all) const {
  const FenceLatency::Estimate trip = latency();
  for (const Path& path : thread_.paths.all()) {
    if (!is_kernel(path.kind) || !path.device().is_asynchronous() || path.calls == 0) continue;
    DeviceUse use{0, 0, 0, 0, true, std::nullopt};
    if (const Kernel* it = kernels_.find(path); it != nullptr && it->waits.count() > 0) {
      const auto calls = static_cast<double>(path.calls);
      const auto rest = static_cast<double>(path.calls - it->latest_pick);
      const double waits = it->timed + it->untimed.total(0) + it->hiccups.if_habitual() +
                           rest * static_cast<double>(it->waits.value());
      use.operations = it->waits.count();
      use.time = std::max(waits - calls * static_cast<double>(trip.time),
                          calls * FenceLatency::kLeastStep) /
                 1e9;
      const auto freedom = static_cast<double>(it->untimed.samples()) - 1;
      if (freedom >= 1 || use.operations == path.calls) {
        use.margin = (t_quantile(std::max(freedom, 1.0)) *
                          std::sqrt(it->untimed.variance(rest) + it->hiccups.squares) +
                      calls * static_cast<double>(trip.margin)) /
                     1e9;
      }
    }
    all.push_back({&thread_, &path, path.device().number(), use});
  }
}

}  // namespace kp
