// All that a tool sees of the run.
#pragma once

#include <functional>

#include "runtime/base/file.hpp"
#include "runtime/io/output.hpp"
#include "runtime/io/process.hpp"
#include "runtime/io/settings.hpp"
#include "runtime/io/warnings.hpp"
#include "runtime/state/memory.hpp"
#include "runtime/state/run_facts.hpp"
#include "runtime/state/threads.hpp"
#include "runtime/tool/services.hpp"

namespace kp {

struct Wants;

/// The run has ended while a thread waited outside the tools, so it must touch nothing of theirs.
struct RunIsOver {};

/// What a tool may ask the head to do.
class Head {
 public:
  virtual ~Head() = default;

  /// Opens a frame of the kind `call` on the calling thread, which every tool then shows. Not from
  /// an event handler. Returns the id that ends it; 0 if no tool would show it.
  virtual std::uint64_t begin_call(const char* label, const Traffic& traffic) = 0;
  /// `traffic` replaces what was known at the beginning.
  virtual void end_call(std::uint64_t id, const std::optional<Traffic>& traffic) = 0;

  /// For a SiteWatcher: a further path like `model`, with another label unless that is null. Null
  /// if there are too many paths.
  virtual Path* add_twin(Thread& thread, const Path& model, const char* label) = 0;

  /// Waits for the devices, if Kokkos has given us a way to and no host kernel is running.
  virtual void fence(DeviceId device) = 0;
  /// Runs `read` while no other thread is inside the tools. False if that cannot be had.
  virtual bool while_paused(const std::function<void()>& read) = 0;
  /// Keeps pauses away from a thread that is not in an event handler.
  virtual Visit enter() = 0;
  /// For a tool that learns the rank from MPI itself. Needs a pause.
  virtual void set_rank(int rank, int rank_count) = 0;

  /// The calling thread is about to have MPI abort the job. Saves a profile that says so.
  virtual void note_abort(Cause cause, int code) = 0;

  /// How the times of a tool with these wants came about.
  virtual Timing timing_for(const Wants& wants) const = 0;
  /// The kinds that the tools made so far take, from `position` on.
  virtual KindSet events_from(Reach position) const = 0;
  /// Whether one of those has every kernel on a device fenced, if there are no device times.
  virtual bool fences_kernels() const = 0;
  /// For an event handler: as `fence`, but reports need not wait for it. `place` is the innermost
  /// path that is running. Nothing if there was no fence. Throws RunIsOver.
  virtual std::optional<Nanoseconds> timed_fence(Thread& thread, const Path& place,
                                                 DeviceId device) = 0;
  /// See PerThread.
  virtual std::size_t take_thread_slot() = 0;
};

/// The head owns this, and tools get it as a constant. Each library has its own copy of the
/// runtime's code, so none of it may be a global.
struct Run {
  Run(Head& its_head, Threads::Hook on_thread_exit)
      : head(its_head), threads(std::move(on_thread_exit)) {}

  /// The share of the run that timing a GPU may cost: what counting leaves of the budget, but
  /// enough for an estimate.
  double budget_left(const Thread& thread, Nanoseconds time) const {
    constexpr double kLeastLeft = 0.4;
    const double counting =
        static_cast<double>(thread.cost.untimed_events()) * thread.cost.untimed_event();
    return std::max(facts.budget - ratio(counting, static_cast<double>(time - start)),
                    kLeastLeft * facts.budget);
  }

  const Nanoseconds start = now();
  /// Added to a steady time, gives Unix time: the time base that ranks share.
  const Nanoseconds unix_offset = now<std::chrono::system_clock>() - now();

  Head& head;
  mutable Warnings warnings;
  mutable OwnTraffic own_traffic;
  mutable Services services;

  Process process = Process::current();
  Settings settings{warnings};
  Journal journal;
  Output output{warnings, journal};
  Threads threads;
  MemoryLedger memory;
  RunFacts facts;
  std::atomic<std::size_t> path_count{0};  ///< Of all threads.
};

}  // namespace kp
