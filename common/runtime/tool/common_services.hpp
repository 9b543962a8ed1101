// The services that many tools take part in.
#pragma once

#include <ucontext.h>

#include <atomic>
#include <csignal>
#include <map>
#include <optional>
#include <string>

#include "runtime/base/measure.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

/// Hears every counter, on the publisher's thread and also during a pause.
class CounterListener {
 public:
  static constexpr std::string_view kName = "counter-listener/1";
  /// Readings under further names are dropped, with a warning.
  static constexpr std::size_t kMostNames = 1000;

  virtual ~CounterListener() = default;
  virtual void counter(const Counter& counter) = 0;
};

/// Hears what devices did, on the publisher's thread and never during a pause.
class DeviceListener {
 public:
  static constexpr std::string_view kName = "device-listener/1";

  virtual ~DeviceListener() = default;
  virtual void device_activity(const DeviceActivity& activity) = 0;
};

/// Offered, in its constructor, by a tool that will publish device activity.
struct DeviceSource {
  static constexpr std::string_view kName = "device-source/1";

  std::atomic<std::uint64_t> dropped_records{0};
  /// It times Kokkos's kernels by fencing some, and so publishes only estimates.
  bool uses_fences = false;
};

/// Gives the profile a measurement. PathMeasure is the simplest.
class MeasureSource {
 public:
  static constexpr std::string_view kName = "measure-source/1";

  explicit MeasureSource(Measure declared) : measure(std::move(declared)) {}
  virtual ~MeasureSource() = default;
  // Both run in a pause.
  virtual Coverage coverage() const { return {}; }
  /// Nothing for a path that has none.
  virtual std::optional<double> value_at(const Thread& thread, const Path& path) const = 0;

  const Measure measure;
};

/// Gives named texts to the nodes of the profile.
class FactSource {
 public:
  static constexpr std::string_view kName = "fact-source/1";

  virtual ~FactSource() = default;
  /// Runs in a pause.
  virtual std::map<std::string, std::string> facts_at(const Thread& thread,
                                                      const Path& path) const = 0;
};

/// Learns where the program makes its events, as they begin.
class SiteWatcher {
 public:
  static constexpr std::string_view kName = "site-watcher/2";
  static constexpr std::uint64_t kNever = UINT64_MAX;

  virtual ~SiteWatcher() = default;
  /// Gets a path's first event, and those that its `mark` and `next_look` then ask for. `base` is
  /// the frame that the mark counts from. Returns `path`, or for a kernel, copy or call its twin.
  virtual Path& look(Thread& thread, Path& path, const void* base) = 0;
};

/// Offered by a tool that waits for the GPU after each kernel, and so can tell which one crashed
/// it.
struct KernelWaiter {
  static constexpr std::string_view kName = "kernel-waiter/1";
};

/// Offered, in its constructor, by a tool that makes the program fault on purpose.
class SignalTaker {
 public:
  static constexpr std::string_view kName = "signal-taker/1";

  /// Gets each signal that the head does, before any system call. True if it was the tool's own
  /// doing, and the program is to go on. Async-signal-safe.
  virtual bool take(int signal, siginfo_t& info, ucontext_t& context) = 0;
  /// The head's handler; null if it has installed none.
  std::atomic<void (*)(int, siginfo_t*, void*)> handler{nullptr};

 protected:
  ~SignalTaker() = default;
};

/// Offered by a gate that passes only some launches of a path, so the tools after it must estimate.
struct Sampling {
  static constexpr std::string_view kName = "sampling/1";

  /// Launches may then alternate in step with it, so estimates can have no interval.
  bool has_fixed_stride = false;
};

/// The times in which Kokkos sent its events elsewhere, or nowhere. The head offers this only if it
/// has found Kokkos's table of callbacks; otherwise nobody knows whether events were missed.
struct EventGaps {
  static constexpr std::string_view kName = "event-gaps/1";

  std::atomic<bool> is_watched{true};  ///< False once a second Kokkos has started the tools.
  std::atomic<bool> was_paused{false};
  /// The kinds whose callbacks were the program's alone until a later event showed it.
  std::atomic<KindSet> interrupted{0};
  /// No less than the sum of those gaps.
  std::atomic<Nanoseconds> interrupted_time{0};
  /// The kinds that were missed for any length of time, so that their figures are unknown.
  std::atomic<KindSet> lost{0};
  /// Whether the ledger has yet to be compared with the Views that are there.
  std::atomic<bool> is_ledger_behind{false};
  /// Whether it may be wrong about blocks that have no record, and so are no Views.
  std::atomic<bool> has_unproven_blocks{false};

  /// A tool sets this as it is made, to have each gap noticed at the next event and mended soon.
  std::atomic<bool> is_urgent{false};
};

/// From any thread, event handlers included. False if the run is not under way.
bool publish(const Run& run, const Counter& counter);
/// For a tool's own threads and `prepare_report`, not event handlers.
void publish(const Run& run, const DeviceActivity& activity);

/// Warns, once, that a listener has no room for a counter's name.
void warn_of_too_many_counters(const Run& run, std::string_view name);

}  // namespace kp
