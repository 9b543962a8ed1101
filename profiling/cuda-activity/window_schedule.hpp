// When to record a device's work, so that the cost stays within a budget.
#pragma once

#include "formats/profile/gpu_profile.hpp"
#include "pace.hpp"
#include "support/device/overhead.hpp"

namespace kp {

/// The first time after `earliest` of a random series that has one in each `period`, rounded to a
/// power of two. It is the same series in every process, and each time of a longer period is one of
/// every shorter one: ranks that wait for each other then stall together, and not in turn.
Nanoseconds shared_random_time(Nanoseconds earliest, Nanoseconds period);

/// Recording starts with the run, and goes on for as long as it costs under half the budget. After
/// that there are windows: at random times, and where the program does something new.
class WindowSchedule {
 public:
  enum class Need : std::uint8_t { none, rare_path, new_label };
  enum class Step : std::uint8_t {
    none,
    open,
    /// A window that was long, or met a new phase, will close soon. What it records from now on
    /// stands for the gap after it.
    begin_last_part,
    close,
  };
  struct Advice {
    Step step = Step::none;
    bool is_new_phase = false;
  };

  /// With a `fixed_length`, windows and gaps all have it, whatever they cost.
  WindowSchedule(double budget, Nanoseconds start, Nanoseconds unix_offset,
                 Nanoseconds fixed_length = 0);

  /// `launch_cost` is what recording has cost the launches since the last call.
  Advice look(Nanoseconds time, const EventBatch& events, Need need, Nanoseconds launch_cost);

  /// Other costs leave only this much of the budget.
  void limit_to(double share) { budget_ = std::min(share, whole_budget_); }
  /// The program was held up for `cost` to start or end a window.
  void add_switching_cost(Nanoseconds cost) { switching_cost_ += cost; }
  void opened(Nanoseconds time);
  /// `is_as_before` if the kernels took as long as in the window before.
  void closed(Nanoseconds time, bool is_as_before);
  void failed_to_close(Nanoseconds time, Nanoseconds cost);

  bool is_open() const { return is_open_; }
  GpuRecording summary(Nanoseconds time) const;

 private:
  static constexpr Nanoseconds kWindowLength = 20'000'000;
  // CUPTI keeps some memory from each window, and further ones add little to an estimate.
  static constexpr std::int64_t kManyWindows = 128;
  static constexpr std::int64_t kMostWindows = 512;

  Advice look_in_window(Nanoseconds time, Need need);
  void begin_part(Nanoseconds time);
  RateRange rate_in_part() const;
  Advice look_in_gap(Nanoseconds time, const EventBatch& events, Need need);
  bool can_afford(Nanoseconds time, Need need) const;
  Nanoseconds time_to_earn(Nanoseconds cost, double share_of_budget) const;

  const double whole_budget_;
  double budget_;
  const Nanoseconds start_;
  const Nanoseconds unix_offset_;
  const Nanoseconds fixed_length_;

  bool is_open_ = true;
  std::uint64_t windows_ = 1;
  Nanoseconds latest_look_;
  Nanoseconds part_start_;  // Of the gap, the window or its last part.
  Nanoseconds next_step_;   // The gap's end, or the window's earliest.
  Nanoseconds unrecorded_ = 0;
  Nanoseconds launch_cost_ = 0;
  Nanoseconds switching_cost_ = 0;
  Nanoseconds switching_before_window_ = 0;

  /// What a window may still spend on launches before it has to end.
  Nanoseconds slack_ = kOverheadAllowance;
  bool is_in_last_part_ = false;
  std::uint64_t events_in_part_ = 0;
  Nanoseconds launch_cost_before_part_ = 0;
  Nanoseconds switching_before_part_ = 0;
  bool phase_awaits_window_ = false;
  RateRange closing_rate_;
  Pace pace_;
};

}  // namespace kp
