#include "runtime/state/cost_meter.hpp"

#include <algorithm>
#include <utility>

namespace kp {
namespace {

constexpr std::uint16_t kStride = 251;  // A prime, which few loops fall in step with.
constexpr std::uint16_t kRound = 4 * kStride;

constexpr std::uint16_t stride_of(Metering metering) {
  return metering == Metering::off ? kRound : metering == Metering::some_events ? kStride : 1;
}

}  // namespace

bool CostMeter::ends_round() {
  round_ = static_cast<std::uint16_t>(round_ + stride_of(metering_));
  if (round_ < kRound) return false;
  round_ = 0;
  return true;
}

bool CostMeter::start(Metering metering, ThreadClock& clock, const Path& place) {
  metering_ = metering;
  countdown_ = stride_of(metering);
  if (metering == Metering::off || is_timing()) return false;
  place_ = &place;
  untimed_at_start_ = untimed_events_;
  if (metering == Metering::some_events) {
    clock.read();  // The first may have to go to the true clock.
    reading_ = clock.read();
  }
  started_ = clock.read();
  reading_ = started_ - reading_;
  return true;
}

void CostMeter::stop(Nanoseconds boundary, Nanoseconds stopped, const Path& place) {
  boundary = std::max(boundary, started_);
  stopped = std::max(stopped, boundary);
  const Path& earlier_place = *std::exchange(place_, nullptr);
  if (metering_ == Metering::some_events) {
    // An event in which the thread lost its core must not stand for others.
    constexpr Nanoseconds kLongestEvent = 3000;
    Mean& mean = untimed_events_ != untimed_at_start_ ? untimed_ : timed_;
    mean.sum += static_cast<double>(
        std::clamp<Nanoseconds>(stopped - started_ - reading_, 0, kLongestEvent));
    ++mean.count;
    return;
  }
  charges_at(earlier_place).cost += boundary - started_;
  charges_at(place).cost += stopped - boundary;
}

CostMeter::Charges& CostMeter::charges_at(const Path& place) {
  if (place.index >= charged_.size()) charged_.resize(place.index + place.index / 2 + 16);
  return charged_[place.index];
}

void CostMeter::charge(const Path& place, Charges more) {
  const Nanoseconds time = more.cost + more.device_wait;
  if (is_timing()) leave_out(time);  // Or it would also stand for the events that are not timed.
  stalled_ += time;
  Charges& sum = charges_at(place);
  sum.cost += more.cost;
  sum.device_wait += more.device_wait;
}

void CostMeter::blame_wait(const Path& place, Nanoseconds time) {
  Charges& sum = charges_at(place);
  sum.cost += time;
  sum.device_wait -= time;
}

double CostMeter::of_timing_a_frame() const {
  // The first calls are timed one after another, but a rare sample finds the caches cold.
  constexpr double kLeast = 200;
  return std::max(2 * (timed_event() - untimed_event()), kLeast);
}

}  // namespace kp
