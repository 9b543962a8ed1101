// The time of the program's own reads, writes and syncs, by path and by the code that called them.
//
// Linux's own accounts would need no wrappers, but cannot tell a read from a sleep or a page fault
// in the same gap, and miss stdio's formatting. Passing a call on takes some 25 ns, which count as
// I/O.
#pragma once

#include "formats/profile/profile.hpp"
#include "library_callers.hpp"
#include "runtime/base/process_hooks.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

/// A program may write from a signal handler, so this waits for no lock and allocates nothing then.
/// That is why these calls are no frames; they become nodes only in the profile.
class IoLog final : public IoWatcher {
 public:
  explicit IoLog(const Run& run) : run_(run) {}

  /// From now on it must last as long as the process.
  void start();
  Coverage coverage() const;
  /// Needs a pause.
  void add_to(MergedPaths& paths, CodeProfile& code) const;

 private:
  /// Only the thread of its path writes it.
  struct Tally {
    std::atomic<const Path*> path;
    std::atomic<const Thread*> thread;  // Set last.
    const void* caller;
    const KnownStack* stack;  // Set where the caller is a library's.
    IoKind kind;
    std::uint32_t unloads;

    std::atomic<std::uint64_t> calls;
    std::atomic<std::uint64_t> bytes;
    std::atomic<std::uint64_t> timed;
    std::atomic<Nanoseconds> time;  // With an estimate for the calls that were not timed.
    std::atomic<Nanoseconds> least;
    std::atomic<Nanoseconds> most;
    std::atomic<double> variance;  // Of `time`.
    std::uint32_t skipped;         // Since the latest that was timed.

    Totals totals() const;
  };

  Call begin(IoKind kind, const void* caller) override;
  void end(const Call& call, std::size_t bytes) override;
  Tally* tally_of(const Thread& thread, IoKind kind, const void* caller, const KnownStack* stack);

  static constexpr std::size_t kTallies = 2048;

  const Run& run_;
  const std::atomic<std::uint32_t>& unloads_ = library_unloads();
  std::atomic<bool> is_started_{false};
  std::atomic<bool> is_full_{false};
  std::vector<Tally> tallies_;
  LibraryCallers library_callers_;
};

}  // namespace kp
