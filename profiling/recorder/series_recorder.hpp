// Keeps the history of each path that is called again and again.
#pragma once

#include <deque>
#include <limits>
#include <map>
#include <mutex>

#include "formats/profile/profile.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

class SeriesRecorder final : public DeviceListener {
 public:
  static constexpr KindSet kKinds = kKernels | kRegions | kCopies | kCalls;

  explicit SeriesRecorder(const Context& context);

  /// `times` has the call already. Only one that starts a slice, or is its quickest or slowest so
  /// far, or is slow, takes any work.
  void add(const Frame& ended, PathTimes& times) {
    if (KP_RARELY(times.bounds.exclude(ended))) attend_to(ended, times);
  }

  void device_activity(const DeviceActivity& activity) override;

  /// Those of the longest nodes, whose device times must be in `paths` already. Needs a pause.
  std::map<NodeId, History> histories(const CallTimes& times, const MergedPaths& paths,
                                      Nanoseconds time) const;

 private:
  static constexpr Nanoseconds kNever = std::numeric_limits<Nanoseconds>::max();

  struct Track {
    const Path* path = nullptr;
    History history;
    std::array<double, 5> recent{};  // The time per call in the latest slices.
    std::size_t closed_slices = 0;
    std::uint64_t latest_slow_call = 0;
  };

  /// The slice that is being filled.
  struct Gauge {
    Nanoseconds slow_above = kNever;
    std::uint64_t earlier_calls = 0;  // The path's totals when it began.
    Nanoseconds earlier_total = 0;
    Nanoseconds most = 0;
    Track* track = nullptr;

    CallSlice slice(std::uint64_t calls, Nanoseconds total, Nanoseconds least) const {
      return {calls - earlier_calls, seconds(std::max<Nanoseconds>(total - earlier_total, 0)),
              seconds(least), seconds(most)};
    }
  };

  struct Tracks {
    PathVector<Gauge> gauges;
    std::deque<Track> all;
  };

  [[gnu::noinline]] void attend_to(const Frame& ended, PathTimes& times);
  void start_slice(const Frame& ended, PathTimes& times, Tracks& tracks) const;
  bool admits(std::size_t tracks, const Frame& ended, const CallSlice& slice) const;

  Context context_;
  PerThread<Tracks> tracks_;
  mutable std::mutex device_mutex_;
  std::map<std::pair<const Thread*, const Path*>, Series> on_device_;
};

}  // namespace kp
