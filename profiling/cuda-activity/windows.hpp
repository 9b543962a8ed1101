// Follows a program's frames, and starts and stops a recorder of device work as a budget allows.
#pragma once

#include "api_callers.hpp"
#include "launch_cost.hpp"
#include "runtime/tool/per_thread.hpp"
#include "window_schedule.hpp"
#include "work_ledger.hpp"

namespace kp {

/// What records a device's work. It is attached when the run starts. None of these may throw.
class Attachable {
 public:
  virtual ~Attachable() = default;
  /// False if it cannot be done now.
  virtual bool attach() = 0;
  /// Why it must stay attached; empty if it need not.
  virtual std::string reason_to_stay() = 0;
  /// Waits for the devices.
  virtual void drain() = 0;
  /// Delivers all records first.
  virtual void detach() = 0;
};

/// Keeps the time that a tool took within an event from being taken for the program's.
void charge_to_tools(const Run& run, const Frame& frame, Nanoseconds time);

class Windows {
 public:
  /// With neither a `budget` nor a `fixed_length`, it only keeps the ledger.
  Windows(const Run& run, Attachable& recorder, DeviceDetails& details, double budget,
          Nanoseconds fixed_length);

  bool is_limited() const { return is_limited_; }
  void begin(const Frame& frame);
  void end(const Frame& frame);
  /// The launch that `frame` stands for is measured in another way, and its records are dropped.
  void leave_out(const Frame& frame);
  /// No event follows, and all records have come.
  void finish();

  // For the recorder, from any thread.
  WorkLedger::Part part() const { return part_.load(std::memory_order_relaxed); }
  /// A recorded call that gives the device work, and how long it took.
  void count_launch(Nanoseconds time) {
    launches_.fetch_add(1, std::memory_order_relaxed);
    if (quickest_call_ == 0 || time < quickest_call_) quickest_call_ = time;
    // A far longer call has waited for the device.
    launch_time_.fetch_add(std::min(time, 8 * quickest_call_), std::memory_order_relaxed);
  }
  void add_launch_cost(Nanoseconds cost) {
    launch_cost_.fetch_add(cost, std::memory_order_relaxed);
  }
  /// For a cost that is reported, but not held against the budget.
  void add_allowed_cost(Nanoseconds cost) { allowed_cost_ += cost; }
  /// For what a launch costs only the first time in each window.
  void add_switching_cost(Nanoseconds cost) { switching_cost_ += cost; }

  // These need a pause.
  Nanoseconds latest_unrecorded_launch() const { return latest_unrecorded_launch_; }
  std::optional<GpuRecording> summary() const;
  Nanoseconds cost_at(const Thread& thread, const Path& path) const;

  WorkLedger ledger;
  ApiCallers callers;

 private:
  struct Follower {
    PathVector<WorkLedger::Account*> accounts;
    LaunchCost launch_cost;
    TimingHold in_window;  // The GPU's idle time is matched with every move of the thread.
    std::uint64_t latest_frame = 0;  // At the latest look.
    std::uint64_t held_frames = 0;   // Since then, timed only for the window's sake.
    Nanoseconds next_look = 0;
    bool has_launched = false;
  };

  WorkLedger::Account& account_of(Follower& follower, const Frame& frame);
  static void count_untimed_calls(Follower& follower, const Frame& beginning);
  void look(Follower& follower, const Frame& frame, WindowSchedule::Need need);
  void open(const Frame& frame, Nanoseconds began);
  void close(const Frame& frame, Nanoseconds began);
  void warn_of_staying(std::string_view reason) const;

  const Run& run_;
  Attachable& recorder_;
  DeviceDetails& details_;
  const bool is_limited_;
  PerThread<Follower> followers_;
  std::atomic<WorkLedger::Part> part_{WorkLedger::Part::first};
  std::atomic<std::int64_t> launches_{0};
  std::atomic<Nanoseconds> launch_time_{0};
  std::atomic<Nanoseconds> quickest_call_{0};
  std::atomic<Nanoseconds> launch_cost_{0};
  std::atomic<Nanoseconds> switching_cost_{0};
  std::atomic<Nanoseconds> allowed_cost_{0};

  mutable std::mutex mutex_;
  WindowSchedule schedule_;
  bool is_switching_ = false;
  Nanoseconds next_attempt_ = 0;
  std::uint32_t failures_in_a_row_ = 0;
  Nanoseconds latest_unrecorded_launch_ = 0;
  Nanoseconds finished_at_ = 0;
};

}  // namespace kp
