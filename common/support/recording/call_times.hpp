#pragma once

#include "formats/profile/code_profile.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "support/recording/path_times.hpp"

namespace kp {

/// All threads' call paths as one tree.
struct MergedPaths {
  CallTree tree;
  std::vector<std::vector<NodeId>> nodes;     ///< By thread and path index, like `times`.
  std::vector<std::vector<SiteTimes>> times;  ///< What each path gave to its node.

  /// A path that is not in the tree, such as an allocation's, gives the node round it.
  NodeId node_of(const Thread& thread, const Path& path) const {
    return nodes[thread.index][path.index];
  }
  SiteTimes& times_of(const Thread& thread, const Path& path) {
    return times[thread.index][path.index];
  }
};

/// Those of a path that its sample stands for, given the `times` of the others. Async-signal-safe.
inline std::uint64_t untimed_calls(const Path& path, const PathTimes& times) {
  const bool has_any = path.sample != nullptr && path.sample->next_pick() != 0;
  return has_any ? path.calls - std::min(path.calls, times.count) : 0;
}

/// Times frames by call path, for the tools that report totals.
class CallTimes {
 public:
  enum class Names : std::uint8_t {
    readable,
    raw,
    stack,     ///< Readable, with copies as space-time-stack names them.
    headings,  ///< The same, and copies that share a name are one node.
  };

  explicit CallTimes(const Context& context)
      : run_(context.run),
        position_(context.position),
        sampling_(run_.services.find<Sampling>()),
        times_(run_),
        copied_(run_) {}

  PathTimes& add(const Frame& frame) {
    PathTimes& times = times_.of(frame);
    times.add(frame.duration(), frame.path->calls);
    times.stalled += frame.stall;
    frame.unfinished ? static_cast<void>(++times.unfinished) : count(frame);
    return times;
  }
  /// As Tool::count.
  void count(const Frame& frame) {
    if (frame.bytes != 0) copied_.of(frame) += frame.bytes;
  }
  /// Of the calls that have ended. For another thread than the caller, needs a pause.
  PathTimes of(const Thread& thread, const Path& path) const { return times_.value(thread, path); }

  /// The same, with the `open` frame, if any, counted up to `time`. Async-signal-safe.
  PathTimes until(Nanoseconds time, const Thread& thread, const Path& path,
                  const Frame* open) const;
  std::uint64_t bytes_of(const Thread& thread, const Path& path) const {
    return copied_.value(thread, path);
  }

  /// The tree of `kinds`, with open frames counted up to `time`. Needs a pause.
  MergedPaths merge(KindSet kinds, Nanoseconds time, Names names = Names::readable) const;

  bool is_sampled() const { return sampling_ != nullptr; }
  /// Whether only some calls come here: those of kernels, and of the fences in them.
  bool is_sampled(const Path& path) const;

 private:
  Totals totals_of(const Thread& thread, const Path& path, const Frame* open,
                   Nanoseconds time) const;

  const Run& run_;
  Reach position_;
  const Sampling* sampling_;  // Only the tools before this one have made their offers.
  PerPath<PathTimes> times_;
  PerPath<std::uint64_t> copied_;
};

/// The lines, if any, that tell a reader how far to trust a text report.
std::string caveats(Timing timing, bool sampled, bool partial);

}  // namespace kp
