// Ties the pages that a driver moves, known by address and time, to Views and call paths.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "support/device/device_details.hpp"

namespace kp {

/// Records come late and out of order, so what they may need is kept for a while.
class MigrationLog {
 public:
  struct Migration {
    Nanoseconds start;
    Nanoseconds stop;
    std::uint64_t address;
    std::uint64_t bytes;
    bool is_to_device;
    Nanoseconds recording_cost = 0;  ///< Is left out of the time.
  };

  // Views in unified memory.
  void allocate(Nanoseconds time, std::uint64_t address, std::uint64_t bytes, std::string label);
  void free(Nanoseconds time, std::uint64_t address);

  /// The host was in `path` from `time` on.
  void add_move(Nanoseconds time, const Thread* thread, const Path* path);
  void add_kernel(Nanoseconds start, Nanoseconds stop, const Thread* thread, const Path* path);
  void add(const Migration& migration);

  /// Pages that go to the device while a kernel runs are that kernel's; all others are of the path
  /// that the host was in.
  void add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const;

 private:
  /// Of moves, kernels, freed Views and migrations that wait for the others.
  static constexpr std::size_t kRemembered = 1U << 16U;
  /// Of pairs of a path and a View. Further Views count as other memory.
  static constexpr std::size_t kMostTotals = 100'000;

  struct View {
    std::uint64_t address;
    std::uint64_t bytes;
    std::string label;
    Nanoseconds allocated;
    Nanoseconds freed;
  };
  struct Stay {
    Nanoseconds start;
    Nanoseconds stop;
    const Thread* thread;
    const Path* path;
  };
  struct Totals {
    std::map<std::tuple<const Thread*, const Path*, std::string>, Migrated> by_place;
    Nanoseconds latest_stop = 0;
    Nanoseconds cost_to_deduct = 0;
  };

  void remember(std::deque<Stay>& stays, const Stay& stay);
  /// Of those that have started by `time`, the last.
  static const Stay* stay_at(const std::deque<Stay>& stays, Nanoseconds time);
  const View* view_of(const Migration& migration) const;
  void settle(const Migration& migration, Totals& totals) const;
  void settle_oldest();

  mutable std::mutex mutex_;
  std::map<std::uint64_t, View> live_;  // By address.
  std::deque<View> freed_;
  std::deque<Stay> moves_;
  std::deque<Stay> kernels_;
  std::deque<Migration> waiting_;
  Totals totals_;
};

}  // namespace kp
