// Times some launches of each kernel between two fences, which needs nothing from a GPU's vendor.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "fence_latency.hpp"
#include "runtime/base/extrapolation.hpp"
#include "runtime/tool/per_thread.hpp"
#include "support/device/device_details.hpp"
#include "support/device/overhead.hpp"

namespace kp {

/// One thread's. It takes the kernels and fences on devices.
class FencedLaunches {
 public:
  FencedLaunches(const Run& run, Thread& thread) : run_(run), thread_(thread) {}

  void begin(const Frame& frame);
  void end(const Frame& frame);

  // These need a pause.
  void add_estimates(std::vector<UnrecordedWork>& all) const;
  FenceLatency::Estimate latency() const;
  Nanoseconds latest_launch() const { return latest_launch_; }

 private:
  /// What a few far longer calls add to a total.
  struct Outliers {
    double sum = 0;
    double squares = 0;

    void add(double more) {
      sum += more;
      squares += more * more;
    }
    /// One or two are more likely interrupts than the program's habit.
    double at_least() const { return std::max(sum - 1.5 * std::sqrt(squares), 0.0); }
    double if_habitual() const { return at_least() > 0 ? sum : 0; }
  };

  /// A wait is from the return of a launch until the fence after it returns.
  struct Kernel {
    std::uint64_t next_pick = 0;
    std::uint64_t latest_pick = 0;
    Nanoseconds latest_time = 0;
    double timed = 0;
    double work = 0;  // All its waits so far, as estimated at the latest pick.
    Extrapolation untimed;
    Outliers hiccups;  // What launches that were a little too slow would add to that.
    RecentMedian<5> waits;
  };

  /// From our fence before a launch until our fence after it, or after the next.
  struct Trial {
    const Path* place;  // Round the launch.
    std::uint64_t launch;
    DeviceId device;
    Nanoseconds began;           // When the GPU had fallen idle.
    Nanoseconds waited;          // In our fences.
    Nanoseconds inner_wait = 0;  // In Kokkos's own, as for a reduction's result.
    Nanoseconds inner_stop = 0;
    // Of the first launch of a pair.
    Nanoseconds first_returned = 0;
    Nanoseconds first_wait = 0;
  };

  /// Our fences empty the GPU's queue. What they waited delays the program only as far as the GPU
  /// then lacks work, which the usual times of the launches that follow tell.
  struct Debt {
    const Path* place = nullptr;
    Nanoseconds waited = 0;
    Nanoseconds busy_until = 0;
  };

  void begin_trial(const Frame& kernel);
  void end_trial(const Frame& kernel);
  bool wants_pair(const Kernel& it) const;
  void add_sample(const Frame& kernel, Nanoseconds wait);
  void pick_next(const Frame& kernel);
  std::optional<Nanoseconds> fence(const Path& place, DeviceId device);
  void pay_debt_until(Nanoseconds time);
  void blame(const Path& place, Nanoseconds delay);

  const Run& run_;
  Thread& thread_;
  PathVector<Kernel> kernels_;
  std::optional<Trial> trial_;
  Debt debt_;
  TimingHold hold_;
  FenceLatency latency_;
  Nanoseconds rough_latency_ = 0;
  std::uint64_t trials_ = 0;
  std::uint64_t tried_pairs_ = 0;
  double repeated_kernels_ = 0;
  double work_ = 0;
  Nanoseconds delay_ = 0;  // That all trials have caused.
  double recent_delay_ = 0;
  Nanoseconds latest_launch_ = 0;
};

}  // namespace kp
