// For each call path: how often it ran, what the device was seen to do for it, and what was missed.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <unordered_set>

#include "support/device/device_details.hpp"
#include "work_estimate.hpp"

namespace kp {

class WorkLedger {
 public:
  /// A window has one part, or two if it is long. Launches that were measured in another way are
  /// left out.
  enum class Part : std::uint8_t { first, last, left_out };

  /// One thread's path. Only that thread writes the public members, but for `due_at`.
  class Account {
   public:
    std::atomic<std::uint64_t> calls{0};
    /// From this many calls on, it asks for a window.
    std::atomic<std::uint64_t> due_at{0};
    std::atomic<std::uint64_t> left_out{0};
    /// For a region: the sum of its ends less that of its starts.
    std::atomic<Nanoseconds> balance{0};
    bool has_new_label = false;

   private:
    friend class WorkLedger;

    Exposure exposure_at(Nanoseconds time) const;

    Exposure counted_;
    Exposure in_first_part_;
    std::array<double, 2> time_by_part_{};
    CallStatistics operations_;
    std::optional<std::uint32_t> device_;
    WorkEstimate estimate_;
  };

  explicit WorkLedger(Nanoseconds start) : start_(start) {}

  /// It lasts as long as the ledger.
  Account& account_of(const Thread* thread, const Path* path);
  void add_record(const Thread* thread, const Path* path, Part part, std::uint32_t device,
                  double time);

  // The run starts in a window.
  void open_window(Nanoseconds time);
  void begin_last_part(Nanoseconds time);
  /// Needs all of the window's records. True if the kernels took as long as in the one before.
  bool close_window(Nanoseconds time);
  void note_new_phase(Nanoseconds time);
  /// The run is over, and all records have come.
  void finish(Nanoseconds time);

  std::vector<UnrecordedWork> unrecorded_work(Nanoseconds time) const;

 private:
  using Place = std::pair<const Thread*, const Path*>;

  Account& find_or_add(const Place& place);
  /// Returns what there has been since the last call.
  static Exposure advance(Account& account, Nanoseconds time);
  void set_due(Account& account, bool was_seen, Nanoseconds time) const;
  static void add_left_out(const Account& account, DeviceUse& use);

  const Nanoseconds start_;
  mutable std::mutex mutex_;
  std::map<Place, Account> accounts_;
  std::unordered_set<std::string_view> labels_;
  Nanoseconds latest_boundary_ = start_;
  bool is_open_ = true;
  bool has_last_part_ = false;
  bool is_in_new_phase_ = false;
  bool is_finished_ = false;
};

}  // namespace kp
