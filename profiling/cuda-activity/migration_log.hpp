// Ties the pages that a driver moves, known by address and time, to Views and call paths.
#pragma once

#include <algorithm>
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
  void allocate(Nanoseconds time, std::uint64_t address, std::uint64_t bytes, std::string label) {
    const std::lock_guard lock(mutex_);
    live_[address] = {address, bytes, std::move(label), time, INT64_MAX};
  }

  void free(Nanoseconds time, std::uint64_t address) {
    const std::lock_guard lock(mutex_);
    const auto found = live_.find(address);
    if (found == live_.end()) return;
    freed_.emplace_back(std::move(found->second)).freed = time;
    live_.erase(found);
    if (freed_.size() <= kRemembered) return;
    while (!waiting_.empty() && waiting_.front().start <= freed_.front().freed) settle_oldest();
    freed_.pop_front();
  }

  /// The host was in `path` from `time` on.
  void add_move(Nanoseconds time, const Thread* thread, const Path* path) {
    const std::lock_guard lock(mutex_);
    remember(moves_, {time, INT64_MAX, thread, path});
  }

  void add_kernel(Nanoseconds start, Nanoseconds stop, const Thread* thread, const Path* path) {
    const std::lock_guard lock(mutex_);
    remember(kernels_, {start, stop, thread, path});
  }

  void add(const Migration& migration) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(migration);
    if (waiting_.size() > kRemembered) settle_oldest();
  }

  /// Pages that go to the device while a kernel runs are that kernel's; all others are of the path
  /// that the host was in.
  void add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const {
    const std::lock_guard lock(mutex_);
    Totals totals = totals_;
    for (const Migration& migration : waiting_) settle(migration, totals);
    for (const auto& [place, migrated] : totals.by_place) {
      const auto& [thread, path, label] = place;
      if (const auto node = node_of(thread, path))
        profile.migrations[{*node, label}].merge(migrated);
    }
  }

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

  void remember(std::deque<Stay>& stays, const Stay& stay) {
    auto place = stays.end();
    while (place != stays.begin() && place[-1].start > stay.start) --place;
    stays.insert(place, stay);
    if (stays.size() <= kRemembered) return;
    while (!waiting_.empty() && waiting_.front().start <= stays[1].start) settle_oldest();
    stays.pop_front();
  }

  /// Of those that have started by `time`, the last.
  static const Stay* stay_at(const std::deque<Stay>& stays, Nanoseconds time) {
    const auto next =
        std::upper_bound(stays.begin(), stays.end(), time,
                         [](Nanoseconds it, const Stay& stay) { return it < stay.start; });
    return next != stays.begin() && time <= next[-1].stop ? &next[-1] : nullptr;
  }

  // Whole pages move, so a migration may begin before its View does.
  const View* view_of(const Migration& migration) const {
    const std::uint64_t end = migration.address + migration.bytes;
    const auto fits = [&](const View& view) {
      return view.address < end && migration.address < view.address + view.bytes &&
             view.allocated <= migration.stop;
    };
    if (auto next = live_.lower_bound(end); next != live_.begin() && fits((--next)->second))
      return &next->second;
    constexpr std::ptrdiff_t kMostTried = 256;
    const auto first =
        std::lower_bound(freed_.begin(), freed_.end(), migration.start,
                         [](const View& view, Nanoseconds it) { return view.freed < it; });
    const auto last = first + std::min(freed_.end() - first, kMostTried);
    const auto found = std::find_if(first, last, fits);
    return found != last ? &*found : nullptr;
  }

  void settle(const Migration& migration, Totals& totals) const {
    // Between the transfers of one sweep over a View, the driver handles the next fault.
    constexpr Nanoseconds kLongestFault = 500'000;
    const Stay* stay = migration.is_to_device ? stay_at(kernels_, migration.start) : nullptr;
    if (stay == nullptr) stay = stay_at(moves_, migration.start);
    const View* view = view_of(migration);
    std::tuple place{stay != nullptr ? stay->thread : nullptr,
                     stay != nullptr ? stay->path : nullptr, view != nullptr ? view->label : ""};
    if (totals.by_place.size() >= kMostTotals && totals.by_place.count(place) == 0)
      std::get<std::string>(place).clear();
    const bool follows = std::abs(migration.start - totals.latest_stop) < kLongestFault;
    const Nanoseconds from = follows ? totals.latest_stop : migration.start;
    totals.latest_stop = std::max(from, migration.stop);
    // Records come in bursts, so one's cost may show only in the time of the next.
    totals.cost_to_deduct = (follows ? totals.cost_to_deduct : 0) + migration.recording_cost;
    const Nanoseconds cost = std::min(totals.cost_to_deduct, totals.latest_stop - from);
    totals.cost_to_deduct -= cost;
    totals.by_place[place].merge(
        {migration.is_to_device ? migration.bytes : 0, migration.is_to_device ? 0 : migration.bytes,
         seconds(totals.latest_stop - from - cost), view != nullptr ? view->bytes : 0});
  }

  void settle_oldest() {
    settle(waiting_.front(), totals_);
    waiting_.pop_front();
  }

  mutable std::mutex mutex_;
  std::map<std::uint64_t, View> live_;  // By address.
  std::deque<View> freed_;
  std::deque<Stay> moves_;
  std::deque<Stay> kernels_;
  std::deque<Migration> waiting_;
  Totals totals_;
};

}  // namespace kp
