#pragma once

#include <map>

#include "call_traffic.hpp"
#include "copied_blocks.hpp"
#include "core_use.hpp"
#include "counter_totals.hpp"
#include "formats/profile/profile.hpp"
#include "host_gaps.hpp"
#include "io_log.hpp"
#include "memory_timeline.hpp"
#include "metrics.hpp"
#include "process_growth.hpp"
#include "replaced_views.hpp"
#include "runtime/base/spin_lock.hpp"
#include "series_recorder.hpp"
#include "support/cuda/gpu_presence.hpp"
#include "support/recording/coverage.hpp"
#include "support/recording/recorded_times.hpp"

namespace kp {

/// What is gathered while the program is paused. The rest of the work waits for `finished`.
struct Draft {
  Profile profile;
  Circumstances circumstances;

  Profile finished() &&;
};

/// All that the recorder collects.
class Recording {
 public:
  Recording(const Context& context, Wants& wants)
      : times(context, wants),
        gaps(context, times.devices),
        series(context),
        traffic(context.run),
        blocks(context.run),
        metrics(context.run, times.calls),
        io(context.run),
        replaced(context.run),
        run_(context.run) {}

  void add(const MemoryEvent& event);
  void add(const Section& section);

  /// Looks at the process and its core, every few milliseconds at first and then more rarely.
  void glance_if_due(const Frame& ended) {
    if (KP_RARELY(ended.stop >= next_glance_.load(std::memory_order_relaxed))) glance(ended);
  }

  Draft gather(const Report& report) const;
  Withheld withheld() const;

  RecordedTimes times;
  HostGaps gaps;
  SeriesRecorder series;
  CallTraffic traffic;
  CopiedBlocks blocks;
  Metrics metrics;
  IoLog io;
  ReplacedViews replaced;

 private:
  [[gnu::noinline]] void glance(const Frame& ended);
  void add_measures(Profile& profile, const MergedPaths& paths) const;
  /// Returns the part that goes into counting alone.
  double add_tool_times(MergedPaths& paths) const;
  void describe_rank(Profile& profile) const;
  Circumstances circumstances() const;
  SpaceProfile space_profile(const MemorySpace& space, const MergedPaths& paths) const;
  /// Sections have the same limit as paths.
  std::string name_of_section(const std::string& label) const;
  std::map<std::string, Totals> section_totals(Nanoseconds time) const;

  const Run& run_;
  std::atomic<Nanoseconds> next_glance_{0};
  CoreUse cores_;
  ProcessGrowth growth_{run_};
  const std::vector<std::string> cuda_cards_ = cuda_card_ids();
  CounterTotals counters_{run_};
  SpinLock timelines_lock_;
  std::map<const MemorySpace*, MemoryTimeline> timelines_;
  std::map<std::string, PathTimes> sections_;
};

}  // namespace kp
