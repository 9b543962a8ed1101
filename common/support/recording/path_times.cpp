#include "support/recording/path_times.hpp"

#include <cmath>

#include "support/recording/student.hpp"

namespace kp {
namespace {

/// Sums over some launches, in nanoseconds.
struct Sums {
  double count = 0;
  double total = 0;
  double squares = 0;

  double mean() const { return ratio(total, count); }
  double squared_deviations() const { return std::max(squares - total * mean(), 0.0); }
};

}  // namespace

Totals PathTimes::totals(std::uint64_t launches) const {
  Sums all{static_cast<double>(count), static_cast<double>(total), later_squares};
  Sums later = all;
  double latest_warm_up = 0;
  for (const Nanoseconds duration : warm_up) {
    if (duration == kNotTimed) continue;
    latest_warm_up = static_cast<double>(duration);
    all.squares += latest_warm_up * latest_warm_up;
    later.count -= 1;
    later.total -= latest_warm_up;
  }

  Totals totals;
  totals.calls = launches;
  totals.unfinished = unfinished;
  totals.time = seconds(total);
  if (count > 0) {
    totals.timed = {count, seconds(min), seconds(max), all.mean() / 1e9,
                    all.squared_deviations() / 1e18};
  }
  if (launches <= count) return totals;

  const auto unseen = static_cast<double>(launches - count);
  totals.estimated = true;
  totals.time += unseen * (later.count > 0 ? later.mean() : latest_warm_up) / 1e9;
  totals.margin.reset();
  if (later.count >= 2) {
    // The variance of a total that is drawn without replacement.
    const double variance = later.squared_deviations() / (later.count - 1);
    const double spread = std::sqrt(variance * unseen * (unseen + later.count) / later.count);
    totals.margin = t_quantile(later.count - 1) * spread / 1e9;
  }
  return totals;
}

}  // namespace kp
