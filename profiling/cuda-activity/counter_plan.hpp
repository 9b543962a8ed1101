// Picks the launches whose hardware counters are read, and keeps the readings.
#pragma once

#include "cupti_session.hpp"
#include "range_profiler.hpp"

namespace kp {

/// A round reads each group of counters on another launch. A path has one from its second launch,
/// when its code is loaded, and further ones ever more rarely.
class CounterPlan {
 public:
  CounterPlan(const Run& run, CuptiSession& session) : run_(run), session_(session), paths_(run) {}

  /// True if this launch is measured, which slows it.
  bool begin(const Frame& kernel);
  void end(const Frame& kernel);

  /// Needs a pause.
  void add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const;

 private:
  static constexpr std::uint64_t kMostLaunches = 2000;
  static constexpr std::uint64_t kGrowthBetweenRounds = 32;

  struct Progress {
    std::uint64_t next_launch = 2;
    std::uint32_t groups_read = 0;  ///< In this round; a bit for each.
    KernelCounters counters;
  };

  bool start(const Frame& kernel, const Progress& progress);
  /// Runs `work` as the tools' time. After a failure, no more counters are read.
  template <class Work>
  void attempt(const Frame& kernel, Work work);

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
