#pragma once

#include <map>

#include "call_traffic.hpp"
#include "counter_totals.hpp"
#include "formats/profile/profile.hpp"
#include "host_gaps.hpp"
#include "memory_timeline.hpp"
#include "metrics.hpp"
#include "runtime/base/spin_lock.hpp"
#include "series_recorder.hpp"
#include "support/recording/call_times.hpp"
#include "support/recording/device_times.hpp"

namespace kp {

/// Collects what space-time-stack knows, and turns it into models. Those calls need a pause,
/// which `Profile::complete` then does not.
class Recorder {
 public:
  /// The frames of the text report; the profile has the other kinds too.
  static constexpr KindSet kReportKinds = kKernels | kRegions | kCopies | kCalls;
  static constexpr KindSet kProfileKinds = kReportKinds | kFences | kMarks | kDualViews;

  Recorder(const Context& context, const std::string& metric_list)
      : times(context),
        device_times(context),
        gaps(context, device_times),
        series(context),
        traffic(context.run),
        metrics(context.run, metric_list),
        run_(context.run) {}

  void add(const MemoryEvent& event);
  void add(const Section& section);

  /// The description of the run and its one rank, round `tree`.
  Profile describe(CallTree tree, const Report& report, const Tool& tool) const;
  Profile gather(const Report& report, const Tool& tool) const;

  CallTimes times;
  DeviceTimes device_times;
  HostGaps gaps;
  SeriesRecorder series;
  CallTraffic traffic;
  Metrics metrics;

 private:
  void add_facts(MergedPaths& paths) const;
  void add_tool_times(MergedPaths& paths) const;
  RankProfile describe_rank(const Profile& profile) const;
  SpaceProfile space_profile(const MemorySpace& space, const MergedPaths& paths) const;
  /// Sections have the same limit as paths.
  std::string name_of_section(const std::string& label) const;
  std::map<std::string, Totals> section_totals(Nanoseconds time) const;

  const Run& run_;
  const std::optional<double> earlier_time_without_core_ = seconds_without_a_core();
  CounterTotals counters_{run_};
  SpinLock timelines_lock_;
  std::map<const MemorySpace*, MemoryTimeline> timelines_;
  std::map<std::string, PathTimes> sections_;
};

}  // namespace kp
