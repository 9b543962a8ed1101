// What lies between a thread's events: the time that leads up to each frame, the cost of allocating
// and freeing, the kernels of graphs, and whether the devices were idle meanwhile.
#pragma once

#include <optional>

#include "idle_log.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

class HostGaps {
 public:
  HostGaps(const Context& context, const DeviceTimes& devices);

  void add(const Frame& ended);
  void add(const MemoryEvent& event);

  // Both need a pause.
  /// Returns the nodes of the graphs, by those of the fences that start them.
  std::map<NodeId, NodeId> add_to(MergedPaths& paths, Nanoseconds time) const;
  /// The seconds that allocating and freeing took at an allocation's path.
  double allocation_time(const Thread& thread, const Path& site) const;

 private:
  static constexpr Nanoseconds kLongGap = 10'000'000;

  struct Gaps {
    std::uint64_t count = 0;
    std::uint64_t unknown = 0;
    Nanoseconds total = 0;
    Nanoseconds first = 0;
    Nanoseconds least = 0;
    std::uint64_t short_count = 0;  // Of the later gaps that are not long.
    Nanoseconds short_total = 0;

    void add(Nanoseconds gap) {
      gap = std::max<Nanoseconds>(gap, 0);  // An event that was cut short leaves stale times.
      if (count++ == 0) first = least = gap;
      least = std::min(least, gap);
      total += gap;
      if (count == 1 || gap >= kLongGap) return;
      ++short_count;
      short_total += gap;
    }
    /// For all of a path's `calls`. A gap next to an untimed event is unknown, and taken to be like
    /// the other short ones, less the `saved` seconds that timing added to each of those.
    Lead in_seconds(std::uint64_t calls, double saved = 0) const {
      const double usual =
          std::max(ratio(seconds(short_total), static_cast<double>(short_count)) - saved, 0.0);
      return {seconds(total) + usual * static_cast<double>(calls - std::min(calls, count)),
              seconds(first), seconds(least)};
    }
  };

  /// Only ends are handled, which spares a call at each begin: a frame is first seen when it, or
  /// something in it, ends.
  struct Trail {
    /// When it came, and after how many untimed events of its thread.
    struct Moment {
      Nanoseconds time = 0;
      std::uint64_t untimed = 0;

      /// A few untimed events make no difference to a long gap.
      bool follows(const Moment& earlier) const {
        return untimed == earlier.untimed || time - earlier.time >= kLongGap;
      }
    };

    void catch_up(const Thread& thread, Reach position);
    void leave(const Path& path, Moment moment);
    void pass_event(Moment moment);
    void end_graph(Moment moment);

    Moment latest_move;
    Moment latest_event;
    std::uint64_t latest_frame = 0;
    const Path* just_freed = nullptr;
    const Path* graph_fence = nullptr;  // The latest event, if a graph has run since.
    PathVector<PathTimes> graphs;
    PathVector<Gaps> before;
    PathVector<Gaps> after_free;
    std::optional<IdleLog> idle;
  };

  const Run& run_;
  Reach position_;
  PerThread<Trail> trails_;
};

}  // namespace kp
