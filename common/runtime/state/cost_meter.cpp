#include "runtime/state/cost_meter.hpp"

#include <algorithm>
#include <utility>

namespace kp {
namespace {

constexpr std::uint16_t kStride = 61;  // A prime, which few loops fall in step with.
constexpr std::uint16_t kRound = 16 * kStride;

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
  started_ = clock.read();
  return true;
}

void CostMeter::stop(ThreadClock& clock, const Path& place) {
  // The event's own reading of the clock is where one frame's time ends and the other's begins.
  const Nanoseconds boundary = std::max(clock.latest(), started_);
  const Nanoseconds stopped = std::max(clock.read(), boundary);
  const Path& earlier_place = *std::exchange(place_, nullptr);
  if (metering_ == Metering::some_events) {
    samples_[sample_count_++ % samples_.size()] = stopped - started_;
    return;
  }
  charge(earlier_place, boundary - started_);
  charge(place, stopped - boundary);
}

void CostMeter::charge(const Path& place, Nanoseconds time) {
  if (is_timing()) leave_out(time);  // Or it would also stand for the events that are not timed.
  if (place.index >= charged_.size()) charged_.resize(place.index + place.index / 2 + 16);
  charged_[place.index] += time;
}

Nanoseconds CostMeter::typical_event() const {
  auto samples = samples_;
  const std::size_t count = std::min(sample_count_, samples.size());
  if (count == 0) return 0;
  auto* const median = samples.begin() + (count - 1) / 2;
  std::nth_element(samples.begin(), median, samples.begin() + count);
  return *median;
}

}  // namespace kp
