#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "runtime/base/file.hpp"
#include "runtime/head/chain.hpp"
#include "runtime/io/output.hpp"
#include "runtime/io/process.hpp"
#include "runtime/io/settings.hpp"
#include "runtime/io/warnings.hpp"
#include "runtime/state/memory.hpp"
#include "runtime/state/threads.hpp"

namespace kp {

/// How a tool's kernel times came about.
enum class Timing : std::uint8_t {
  synchronous,  ///< Host back ends only, so no fence was needed.
  fenced,
  unfenced,  ///< Launch times only: fences were needed, but switched off or not to be had.
  device,    ///< Host times are launch times, and the device reports its own.
};

/// The state that the head owns and every tool shares. Each library has its own copy of the
/// runtime's code, so nothing here may be a global.
struct Run {
  explicit Run(std::function<void(Thread&)> on_thread_exit) : threads(std::move(on_thread_exit)) {}

  const Nanoseconds start = now();
  /// Added to a steady time, gives Unix time: the time base that ranks share.
  const Nanoseconds unix_offset = now<std::chrono::system_clock>() - now();
  std::uint64_t interface_version = 0;
  Nanoseconds start_up_time = 0;  ///< What loading and making the tools took.

  Process process = Process::current();
  Warnings warnings;
  Settings settings{warnings};
  Journal journal;
  Output output{warnings, journal};
  OwnTraffic own_traffic;
  Threads threads;
  MemoryLedger memory;
  Chain chain{warnings};
  std::size_t thread_slots = 0;
  /// Jobs that only one tool of a chain may do, taken in constructors.
  std::set<std::string> claims;

  // These two change under `rare_events`; reports read them without it.
  std::mutex rare_events;
  std::map<std::string, std::string> metadata;
  std::map<std::uint32_t, Section> sections;

  std::atomic<FenceFunction> fence{nullptr};
  std::atomic<bool> has_asynchronous_back_end{false};
  /// The threads that run a host kernel; 0 while that is unknown.
  std::atomic<int> host_threads{0};
  /// The latest signal that is being reported, or 0.
  std::atomic<int> signal{0};
  /// Whether labels may be mangled type names, going by Kokkos's version.
  std::atomic<bool> has_mangled_names{true};
  /// Set, in its constructor, by a tool that will publish device activity.
  bool has_device_times = false;
  std::atomic<std::uint64_t> dropped_device_records{0};
  /// Tools that measure something for call paths add it here, for the profile. Each needs a pause.
  std::vector<std::function<void(const Thread&, const Path&, std::map<std::string, double>&)>>
      path_metrics;

  /// Named services, which tools add in their constructors. Programs reach them through
  /// `kp_service_v1`. A service returns 0 on success.
  std::map<std::string, std::function<int(void*)>, std::less<>> services;

  bool is_asynchronous() const {
    return has_asynchronous_back_end.load(std::memory_order_relaxed) || memory.has_device_space();
  }
  /// For a tool that learns the rank from MPI itself. Needs a pause.
  void set_rank(int rank, int rank_count);
  /// Async-signal-safe.
  void note_signal(int number) {
    signal = number;
    journal.note(JournalEntry::Event::signalled, number);
  }
  Timing timing_for(const Tool& tool) const;

  // Hand data to every tool. For a tool's own threads and `prepare_report`, not event handlers.
  void publish(const Counter& counter);
  void publish(const DeviceActivity& activity);
};

}  // namespace kp
