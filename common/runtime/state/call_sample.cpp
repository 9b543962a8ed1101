#include "runtime/state/call_sample.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kp {

std::uint32_t CallSample::add(const Call& call) {
  const auto duration = static_cast<double>(call.duration);
  const bool is_long = call.duration >= long_from();
  // An interrupt must not stand for hundreds of calls. If such calls are the program's own, they
  // are long or come again, and the path's calls then look at the clock.
  const bool is_outlier = is_long || (clocked_.long_from == 0 && duration >= 3 * usual_ + 1000);
  timed_ += duration;
  ++accounted_;
  if (is_outlier) {
    constexpr std::uint64_t kSuspectCalls = 100'000;
    constexpr Nanoseconds kLongerThanAnInterrupt = 50'000;
    constexpr std::uint64_t kSamplesBetweenHabits = 2000;
    if (call.duration >= kLongerThanAnInterrupt)
      suspect_until_ = std::max(suspect_until_, call.number + kSuspectCalls);
    if (call.is_on_time && estimate_.samples() < again_until_) suspect_until_ = UINT64_MAX;
    again_until_ = estimate_.samples() + kSamplesBetweenHabits;
    usual_ *= 1.125;  // They may be the new normal.
  }
  if (!call.is_on_time || call.number < next_pick_) return 1;

  const std::uint64_t unseen = call.number - std::min(call.number, accounted_ + clocked_.count);
  accounted_ += unseen;
  estimated_ += unseen;
  estimate_.add(static_cast<double>(unseen), is_outlier ? usual_ : duration);
  const std::uint64_t gap = call.number - std::exchange(latest_pick_, call.number);
  if (is_outlier) return 1;
  usual_ += (duration - usual_) / 16;
  return next_pick_ == 0 ? 1 : static_cast<std::uint32_t>(gap);
}

void CallSample::plan_after(std::uint64_t number, Prices prices, Nanoseconds age_of_run,
                            std::uint64_t random) {
  const bool is_clocked = usual_ >= prices.clocked_from || number < suspect_until_;
  clocked_.long_from = is_clocked ? long_from() : 0;
  if (number < next_pick_) return;

  // Regions nest, and each level pays again, so samples are rarer than one path could afford.
  constexpr double kLongestMeanGap = 256;
  double gap = usual_ >= prices.timed_from
                   ? 1
                   : std::min(5 * prices.timed_from / std::max(usual_, 1.0), kLongestMeanGap);
  // The standard error, as a share of the path's time or of a hundredth of the run. No call is
  // timed to better than a nanosecond anyway.
  constexpr double kError = 0.008;
  const double error =
      std::max({kError * (timed_ + static_cast<double>(settled_time())),
                kError * static_cast<double>(age_of_run) / 100, static_cast<double>(number)});
  if (!is_clocked && gap * estimate_.scatter() > 2 * error * error)
    gap = 2 * error * error / estimate_.scatter();
  // Any gap from 1 up is as likely, so the picks keep in step with no period.
  next_pick_ =
      number + 1 + random % (2 * std::max<std::uint64_t>(static_cast<std::uint64_t>(gap), 1) - 1);
}

Nanoseconds CallSample::settled_time() const {
  return clocked_.time + std::llround(estimate_.total(0));
}

double CallSample::rest_of(std::uint64_t untimed) const {
  return static_cast<double>(untimed - std::min(untimed, settled_calls()));
}

Nanoseconds CallSample::time_of(std::uint64_t untimed) const {
  return settled_time() + std::llround(rest_of(untimed) * usual_) + stalls_;
}

Nanoseconds CallSample::margin_of(std::uint64_t untimed) const {
  // A clocked call reads the clock a few instructions away from where a timed one does.
  constexpr Nanoseconds kOffset = 5;
  return std::llround(1.96 * std::sqrt(estimate_.variance(rest_of(untimed)))) +
         kOffset * static_cast<Nanoseconds>(clocked_.count);
}

}  // namespace kp
