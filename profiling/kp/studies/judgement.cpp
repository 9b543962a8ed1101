#include "studies/judgement.hpp"

#include <algorithm>
#include <cmath>

#include "support/recording/student.hpp"

namespace kp {
namespace {

constexpr std::size_t kRunsForASpread = 3;
constexpr std::size_t kMostRuns = 1000;
// A diff judges many paths, so each must stand well clear of its 95% interval.
constexpr double kIntervalsForCertainty = 2;

/// Whether `high` is clearly above `low`. An improvement is the same question with the sides
/// swapped.
struct Question {
  const TimeEvidence& evidence;
  double tolerance;
  bool is_swapped;
  const Readings& low = is_swapped ? evidence.after : evidence.before;
  const Readings& high = is_swapped ? evidence.before : evidence.after;
  double displaced_low =
      (is_swapped ? evidence.displaced_after : evidence.displaced_before).median();
  double displaced_high =
      (is_swapped ? evidence.displaced_before : evidence.displaced_after).median();
  double allowed = std::max(tolerance * evidence.before.median(), evidence.least_change);
  double steady = evidence.steady_change.value_or(0) * (is_swapped ? -1 : 1);

  double growth() const { return high.median() - low.median(); }
  bool exceeds() const { return growth() > allowed; }
  bool has_spread() const { return low.size() + high.size() > 2; }

  bool is_certain() const {
    if (!exceeds() || growth() - explained_by_load(fewest_runs()) <= allowed) return false;
    if (has_spread() &&
        high.mean() - low.mean() > kIntervalsForCertainty * interval(low.size(), high.size()))
      return true;
    if (fewest_runs() > 1) return stands_apart();
    return is_borne_out_by_calls();
  }

  /// Whether a regression could hide in the noise.
  bool is_in_doubt() const {
    if (exceeds()) return true;
    if (!has_spread())
      return explained_by_load(1) > allowed && low.median() >= evidence.run_time / 2;
    const double unseen = growth() + interval(low.size(), high.size()) - allowed;
    return unseen > allowed && unseen > evidence.least_change;
  }

  std::size_t runs_needed() const {
    std::size_t runs = std::max(fewest_runs() + 1, kRunsForASpread);
    const auto settles = [&] {
      if (!exceeds()) return !has_spread() || growth() + interval(runs, runs) <= 2 * allowed;
      const double noise = has_spread() ? kIntervalsForCertainty * interval(runs, runs) : 0;
      return std::max(noise, displaced_high / static_cast<double>(runs)) <
             std::clamp(high.mean() - low.mean(), allowed, growth());
    };
    while (runs < kMostRuns && !settles()) ++runs;
    return runs;
  }

  std::size_t fewest_runs() const { return std::min(low.size(), high.size()); }

  /// Half the width of the 95% interval of the difference, with that many runs as noisy as these.
  double interval(std::size_t low_runs, std::size_t high_runs) const {
    const double variance = (low.squared_deviations() + high.squared_deviations()) /
                            static_cast<double>(low.size() + high.size() - 2);
    const auto a = static_cast<double>(low_runs);
    const auto b = static_cast<double>(high_runs);
    return t_quantile(a + b - 2) * std::sqrt(variance * (1 / a + 1 / b));
  }

  /// In one run all the time without a core may have fallen here; over several, that evens out.
  double explained_by_load(std::size_t runs) const {
    return std::max(displaced_high / static_cast<double>(runs), displaced_high - displaced_low);
  }

  /// One slow run widens the interval, but on a quiet machine cannot make the fastest ones differ.
  bool stands_apart() const {
    const bool was_busy = std::max(displaced_low, displaced_high) > evidence.run_time / 20;
    return !was_busy && high.least() - low.least() > allowed &&
           high.least() - low.median() > std::max(allowed, 2 * (low.median() - low.least()));
  }

  /// A busy machine slows many calls, but rarely the fastest; and rarely doubles a time.
  bool is_borne_out_by_calls() const {
    const double change = high.least() - low.least();
    if (change <= allowed || high.least() <= low.most()) return false;
    return !evidence.steady_change || steady > tolerance * evidence.before.least() ||
           change > low.least();
  }
};

}  // namespace

Judgement judge_time(const TimeEvidence& evidence, double tolerance) {
  Judgement judgement;
  judgement.spread = std::max(evidence.before.most() - evidence.before.least(),
                              evidence.after.most() - evidence.after.least());
  const Question slower{evidence, tolerance, false};
  if (slower.is_certain()) {
    judgement.verdict = Ruling::regression;
  } else if (Question{evidence, tolerance, true}.is_certain()) {
    judgement.is_improvement = true;
  } else if (slower.is_in_doubt()) {
    judgement.verdict = Ruling::too_noisy;
    judgement.runs_needed = slower.runs_needed();
  }
  return judgement;
}

}  // namespace kp
