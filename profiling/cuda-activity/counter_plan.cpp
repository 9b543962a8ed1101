#include "counter_plan.hpp"

#include "runtime/base/scope.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {

template <class Work>
void CounterPlan::attempt(const Frame& kernel, Work work) {
  const Nanoseconds began = now();
  const FloatingPointHeld held;  // Evaluating a counter may divide by zero.
  try {
    const SignalsBlocked blocked;
    work();
  } catch (const std::exception& error) {
    is_over_ = true;
    run_.warnings.warn("gpu counters", "the GPU's counters cannot be read: {}.", error.what());
  }
  charge_to_tools(run_, kernel, now() - began);
}

bool CounterPlan::begin(const Frame& kernel) {
  if (is_over_ || !kernel.device.is_asynchronous()) return false;
  const Progress& progress = paths_.of(kernel);
  std::uint64_t nobody = 0;
  if (kernel.path->calls < progress.next_launch ||
      !owner_.compare_exchange_strong(nobody, kernel.id))
    return false;
  bool has_started = false;
  attempt(kernel, [&] { has_started = start(kernel, progress); });
  if (!has_started) owner_ = 0;
  return has_started;
}

bool CounterPlan::start(const Frame& kernel, const Progress& progress) {
  if (!session_.has_context() || session_.is_capturing()) return false;
  if (!profiler_)
    profiler_ = make_range_profiler(session_.library_names(), session_.cupti(), session_.driver());
  if (!profiler_->serves_caller()) return false;
  if (measured_++ == kMostLaunches) {
    is_over_ = true;
    run_.warnings.warn("gpu counters",
                       "counters were read for {} launches; later kernels get none.",
                       kMostLaunches);
    return false;
  }
  while ((progress.groups_read >> group_ & 1U) != 0)
    group_ = (group_ + 1) % profiler_->group_count();
  profiler_->start(group_);
  session_.begin_leaving_out(*kernel.thread);
  return true;
}

void CounterPlan::end(const Frame& kernel) {
  if (owner_ != kernel.id) return;
  const std::uint64_t kernels = session_.end_leaving_out();
  // At an unfinished frame's end, CUDA may be gone.
  if (!kernel.unfinished) {
    attempt(kernel, [&] {
      Progress& progress = paths_.of(kernel);
      progress.counters.merge(profiler_->stop(kernels));
      progress.groups_read |= 1U << group_;
      if (progress.groups_read + 1 != 1U << profiler_->group_count()) return;
      progress.groups_read = 0;
      progress.next_launch = kernel.path->calls * kGrowthBetweenRounds;
    });
  }
  is_over_ = is_over_ || kernel.unfinished;
  owner_ = 0;
}

void CounterPlan::add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const {
  run_.threads.for_each([&](const Thread& thread) {
    for (const Path& path : thread.paths.all()) {
      const KernelCounters counters = paths_.value(thread, path).counters;
      const auto was_read = [](const GaugeReading& it) { return it.launches > 0; };
      if (std::none_of(counters.readings.begin(), counters.readings.end(), was_read)) continue;
      if (const auto node = node_of(&thread, &path)) profile.counters[*node].merge(counters);
    }
  });
}

}  // namespace kp
