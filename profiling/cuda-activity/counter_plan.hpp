// Picks the launches whose hardware counters are read, and keeps the readings.
#pragma once

#include <algorithm>

#include "cupti_session.hpp"
#include "range_profiler.hpp"
#include "runtime/base/scope.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {

/// A round reads each group of counters on another launch. A path has one from its second launch,
/// when its code is loaded, and further ones ever more rarely.
class CounterPlan {
 public:
  CounterPlan(const Run& run, CuptiSession& session) : run_(run), session_(session), paths_(run) {}

  /// True if this launch is measured, which slows it.
  bool begin(const Frame& kernel) {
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

  void end(const Frame& kernel) {
    if (owner_ != kernel.id) return;
    const std::uint64_t kernels = session_.end_leaving_out();
    // At an unfinished frame's end, CUDA may be gone.
    if (!kernel.unfinished) {
      kernel.thread->stall(*kernel.path, {kernel.own_duration()});  // Counters slow the launch.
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

  /// Needs a pause.
  void add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const {
    run_.threads.for_each([&](const Thread& thread) {
      for (const Path& path : thread.paths.all()) {
        const KernelCounters counters = paths_.value(thread, path).counters;
        const auto was_read = [](const GaugeReading& it) { return it.launches > 0; };
        if (std::none_of(counters.readings.begin(), counters.readings.end(), was_read)) continue;
        if (const auto node = node_of(&thread, &path)) profile.counters[*node].merge(counters);
      }
    });
  }

 private:
  static constexpr std::uint64_t kMostLaunches = 2000;
  static constexpr std::uint64_t kGrowthBetweenRounds = 32;

  struct Progress {
    std::uint64_t next_launch = 2;
    std::uint32_t groups_read = 0;  ///< In this round; a bit for each.
    KernelCounters counters;
  };

  bool start(const Frame& kernel, const Progress& progress) {
    if (session_.driver().current_context() == nullptr || session_.is_capturing()) return false;
    if (!profiler_) {
      profiler_ = make_range_profiler(session_.cupti(), session_.driver());
      if (const std::vector<std::string>& missing = profiler_->missing(); !missing.empty()) {
        run_.warnings.warn("missing counters",
                           "this GPU has no counter for {}; the others are read.",
                           joined(missing, " or "));
      }
    }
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

  /// Runs `work` as the tools' time. After a failure, no more counters are read.
  template <class Work>
  void attempt(const Frame& kernel, Work work) {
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

  const Run& run_;
  CuptiSession& session_;
  PerPath<Progress> paths_;
  std::atomic<bool> is_over_{false};
  /// The id of the frame that has the profiler, and with it the members below; 0 for none.
  std::atomic<std::uint64_t> owner_{0};
  std::unique_ptr<RangeProfiler> profiler_;
  std::uint64_t measured_ = 0;
  std::size_t group_ = 0;  // Changing it is slow, so it changes only for a kernel that has had it.
};

}  // namespace kp
