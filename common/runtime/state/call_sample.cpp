#include "runtime/state/call_sample.hpp"

#include <algorithm>

namespace kp {

std::uint32_t CallSample::add(const Call& call) {
  const bool is_picked = call.is_on_time && call.number >= next_pick_;
  const std::uint64_t skipped = is_picked ? call.number - std::min(call.number, accounted_ + 1) : 0;
  accounted_ += skipped + 1;
  settled_ += skipped;
  const auto duration = static_cast<double>(call.duration);
  timed_ += duration;
  if (!is_outlier(call.duration)) {
    if (!is_picked) return 1;
    ordinary_.add(static_cast<double>(skipped), duration);
    usual_ += (duration - usual_) / 16;
    return static_cast<std::uint32_t>(skipped + 1);
  }

  if (is_picked) ordinary_.add(static_cast<double>(skipped), usual_);
  const double missed =
      call.is_unwitnessed ? static_cast<double>(skipped) * (duration - usual_) : 0;
  missed_.add(missed);
  // One that a tick has caught hints at others between the ticks.
  if (call.duration < kTickPeriod) {
    constexpr Nanoseconds kLongerThanAnInterrupt = 100'000;
    const double time = call.is_on_time ? duration + missed : kTickPeriod;
    scatter_.add(time * duration);
    if (call.duration >= kLongerThanAnInterrupt) slow_calls_.add(time);
  }
  usual_ *= 1.125;  // They may be the new normal.
  return missed > 0 && missed_.if_habitual() > 0 ? static_cast<std::uint32_t>(skipped + 1) : 1;
}

void CallSample::pick_after(std::uint64_t number, double cheap_from, Nanoseconds age_of_run,
                            std::uint64_t random) {
  constexpr double kLongestMeanGap = 256;
  // The standard error, and the outliers that chance may handle, as shares of the path's time.
  constexpr double kError = 0.008;
  constexpr double kOutliers = 0.01;
  // A path with under a hundredth of the run need be no more exact than one with that.
  const double time =
      std::max(timed_ + static_cast<double>(settled_time()), static_cast<double>(age_of_run) / 100);
  // Regions nest, and each level pays again, so samples are further apart than that.
  double gap =
      usual_ >= cheap_from ? 1 : std::min(5 * cheap_from / std::max(usual_, 1.0), kLongestMeanGap);
  const double tolerated = 2 * (kError * time) * (kError * time);
  const double scatter = ordinary_.scatter() + scatter_.at_least();
  if (gap * scatter > tolerated) gap = tolerated / scatter;
  if (slow_calls_.at_least() > kOutliers * time) gap = 1;
  // Any gap from 1 up is as likely, so the picks keep in step with no period.
  next_pick_ = number + 1 + random % (2 * std::max<std::uint64_t>(std::llround(gap - 0.5), 1) - 1);
}

double CallSample::rest_of(std::uint64_t untimed) const {
  return static_cast<double>(untimed - std::min(untimed, settled_));
}

Nanoseconds CallSample::time_of(std::uint64_t untimed) const {
  return settled_time() + std::llround(rest_of(untimed) * usual_) + stalls_;
}

Nanoseconds CallSample::margin_of(std::uint64_t untimed) const {
  return std::llround(1.96 * std::sqrt(ordinary_.variance(rest_of(untimed)) + missed_.squares));
}

}  // namespace kp
