#include "pace.hpp"

#include <algorithm>
#include <utility>

namespace kp {

void Pace::restart(Nanoseconds time, RateRange rate) {
  slice_start_ = time;
  slice_ = {};
  usual_rate_ = rate;
  usual_paths_ = UINT64_MAX;
  usual_slices_ = 0;
  latest_oddity_ = Oddity::none;
}

bool Pace::is_usual(RateRange rate) const {
  return rate.least <= usual_rate_.most * kTolerance && rate.most >= usual_rate_.least / kTolerance;
}

Pace::Oddity Pace::oddity_of(double rate) const {
  if (!is_usual({rate, rate})) return rate > usual_rate_.most ? Oddity::quicker : Oddity::slower;
  return usual_slices_ >= 4 && (usual_paths_ & ~slice_.paths) != 0 ? Oddity::other_paths
                                                                   : Oddity::none;
}

bool Pace::add(Nanoseconds time, const EventBatch& events) {
  slice_.add(events);
  // A slice also ends by its count: each launch of a quick phase that is taken for one of the slow
  // phase before it adds a slow kernel's time to the estimate.
  const auto count = static_cast<double>(slice_.count);
  const Nanoseconds length = time - slice_start_;
  const double expected = std::max(usual_rate_.most * seconds(slice_length_), 32.0);
  if (length <= 0 || (length < slice_length_ && count < 1.5 * expected)) return false;

  const double rate = count / seconds(length);
  const Oddity oddity = oddity_of(rate);
  if (std::exchange(latest_oddity_, oddity) == oddity && oddity != Oddity::none) {
    restart(time, {rate, rate});
    return true;
  }
  if (oddity == Oddity::none) {
    constexpr std::uint32_t kSlicesThatSetTheRate = 8;  // Or a slow drift would never show.
    if (++usual_slices_ <= kSlicesThatSetTheRate)
      usual_rate_.least = usual_rate_.most += (rate - usual_rate_.most) / usual_slices_;
    usual_paths_ &= slice_.paths;
  }
  slice_start_ = time;
  slice_ = {};
  return false;
}

void Pace::lengthen_slices() { slice_length_ = std::min(2 * slice_length_, kLongestSlice); }

void Pace::shorten_slices() { slice_length_ = std::max(slice_length_ / 2, kShortestSlice); }

}  // namespace kp
