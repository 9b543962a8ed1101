#include "window_schedule.hpp"

#include <algorithm>
#include <random>

namespace kp {
namespace {

Nanoseconds part_of(Nanoseconds time, double share) {
  return static_cast<Nanoseconds>(static_cast<double>(time) * share);
}

/// Halves the slot again and again, and each time keeps the half that the slot's own number picks.
Nanoseconds time_in_slot(std::uint64_t slot, unsigned bits) {
  constexpr unsigned kBitsOfAMillisecond = 20;
  for (; bits > kBitsOfAMillisecond; --bits) {
    std::seed_seq hash{slot >> 32U, slot, std::uint64_t{bits}};
    std::array<std::uint32_t, 1> pick{};
    hash.generate(pick.begin(), pick.end());
    slot = 2 * slot + (pick[0] >> 31U);
  }
  return static_cast<Nanoseconds>(slot << bits);
}

}  // namespace

Nanoseconds shared_random_time(Nanoseconds earliest, Nanoseconds period) {
  unsigned bits = 0;
  while (Nanoseconds{3} << bits < 2 * period) ++bits;
  const std::uint64_t slot = static_cast<std::uint64_t>(earliest) >> bits;
  const Nanoseconds time = time_in_slot(slot, bits);
  return time > earliest ? time : time_in_slot(slot + 1, bits);
}

WindowSchedule::WindowSchedule(double budget, Nanoseconds start, Nanoseconds unix_offset,
                               Nanoseconds fixed_length)
    : whole_budget_(budget),
      budget_(budget),
      start_(start),
      unix_offset_(unix_offset),
      fixed_length_(fixed_length),
      latest_look_(start),
      part_start_(start),
      next_step_(start + fixed_length) {}

WindowSchedule::Advice WindowSchedule::look(Nanoseconds time, const EventBatch& events, Need need,
                                            Nanoseconds launch_cost) {
  launch_cost_ += launch_cost;
  if (fixed_length_ > 0)
    return {time < next_step_ ? Step::none : is_open_ ? Step::close : Step::open};
  if (!is_open_) return look_in_gap(time, events, need);
  slack_ = std::min(slack_ + part_of(time - latest_look_, budget_ / 2), kOverheadAllowance);
  slack_ -= launch_cost;
  latest_look_ = time;
  events_in_part_ += events.count;
  return look_in_window(time, need);
}

WindowSchedule::Advice WindowSchedule::look_in_window(Nanoseconds time, Need need) {
  // New labels come in groups, and staying is cheaper than coming back.
  if (need == Need::new_label && can_afford(time, need))
    next_step_ = std::max(next_step_, time + kWindowLength / 2);
  if (slack_ >= 0 || time < next_step_) return {};
  closing_rate_ = rate_in_part();
  if (is_in_last_part_) return {Step::close};
  // A phase that began just before this window, or within it, says nothing of the gap before.
  const bool is_new_phase = windows_ > 1 && !pace_.is_usual(closing_rate_);
  if (!is_new_phase && time - part_start_ < 3 * kWindowLength) return {Step::close};
  is_in_last_part_ = true;
  begin_part(time);
  return {Step::begin_last_part, is_new_phase};
}

void WindowSchedule::begin_part(Nanoseconds time) {
  latest_look_ = part_start_ = time;
  next_step_ = time + (fixed_length_ > 0 ? fixed_length_ : kWindowLength);
  events_in_part_ = 0;
  launch_cost_before_part_ = launch_cost_;
  switching_before_part_ = switching_cost_;
}

RateRange WindowSchedule::rate_in_part() const {
  const Nanoseconds length = latest_look_ - part_start_;
  const Nanoseconds cost =
      launch_cost_ - launch_cost_before_part_ + switching_cost_ - switching_before_part_;
  const auto events = static_cast<double>(events_in_part_);
  return {ratio(events, seconds(length)),
          ratio(events, seconds(length - std::min(cost, length / 2)))};
}

WindowSchedule::Advice WindowSchedule::look_in_gap(Nanoseconds time, const EventBatch& events,
                                                   Need need) {
  const bool is_new_phase = pace_.add(time, events);
  phase_awaits_window_ = phase_awaits_window_ || is_new_phase;
  const bool is_wanted = time >= next_step_ || need != Need::none || phase_awaits_window_;
  const bool is_too_soon = windows_ >= kMostWindows ||
                           (windows_ >= kManyWindows && time - part_start_ < (time - start_) / 32);
  const bool opens = is_wanted && !is_too_soon && can_afford(time, need);
  return {opens ? Step::open : Step::none, is_new_phase || (opens && need == Need::new_label)};
}

// Other windows leave a part of the budget to new labels, whose time would else be unknown.
bool WindowSchedule::can_afford(Nanoseconds time, Need need) const {
  const bool comes_first = need == Need::new_label;
  return launch_cost_ + switching_cost_ <=
         part_of(time - start_, budget_ * (comes_first ? 1 : 0.75)) +
             (comes_first ? kMostBeyondBudget : 2 * kOverheadAllowance);
}

Nanoseconds WindowSchedule::time_to_earn(Nanoseconds cost, double share_of_budget) const {
  return part_of(cost, ratio(1, budget_ * share_of_budget));
}

void WindowSchedule::opened(Nanoseconds time) {
  unrecorded_ += time - part_start_;
  ++windows_;
  is_open_ = true;
  is_in_last_part_ = false;
  slack_ = 0;
  begin_part(time);
}

void WindowSchedule::closed(Nanoseconds time, bool is_as_before) {
  if (phase_awaits_window_) is_as_before ? pace_.lengthen_slices() : pace_.shorten_slices();
  phase_awaits_window_ = false;
  pace_.restart(time, closing_rate_);

  constexpr Nanoseconds kLeastSwitching = 12'000'000;  // The first window had no start to measure.
  const Nanoseconds cost = std::max(switching_cost_ - switching_before_window_, kLeastSwitching) +
                           launch_cost_ - launch_cost_before_part_;
  const Nanoseconds period = time_to_earn(cost, is_as_before ? 0.25 : 0.5);
  switching_before_window_ = switching_cost_;
  is_open_ = false;
  part_start_ = time;
  next_step_ = fixed_length_ > 0
                   ? time + fixed_length_
                   : shared_random_time(time + unix_offset_ + period / 4, period) - unix_offset_;
}

void WindowSchedule::failed_to_close(Nanoseconds time, Nanoseconds cost) {
  switching_before_window_ += cost;
  is_in_last_part_ = false;
  next_step_ = time + (fixed_length_ > 0 ? fixed_length_ : time_to_earn(cost, 0.5));
}

GpuRecording WindowSchedule::summary(Nanoseconds time) const {
  return {whole_budget_, windows_, seconds(unrecorded_ + (is_open_ ? 0 : time - part_start_)),
          seconds(switching_cost_), seconds(launch_cost_)};
}

}  // namespace kp
