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
constexpr double kLimitsForFarApart = 3;
constexpr double kNormalQuantile = 1.96;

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
    if (has_spread() && growth_of_means() > kIntervalsForCertainty * interval()) return true;
    if (fewest_runs() > 1) return quickest_runs_differ() || are_far_apart();
    return is_borne_out_by_calls();
  }

  /// Whether a regression could hide in the noise.
  bool is_in_doubt() const {
    if (exceeds()) return true;
    if (!has_spread()) return explained_by_load(1) > allowed && low.median() >= evidence.whole / 2;
    return worst_growth() > 2 * allowed;
  }

  /// The most that the noise could hide.
  double worst_growth() const {
    return has_spread() ? growth() + interval() : std::max(growth(), 0.0) + displaced_low;
  }

  /// More runs even out the load, but not a difference in it between the sides.
  bool needs_a_quiet_machine() const {
    return evidence.was_busy && exceeds() && growth() - explained_by_load(kMostRuns) <= allowed;
  }

  /// On each side. A few runs give only a rough idea of the noise and the growth, so this takes
  /// more noise than they show, and the growth within their error that is the hardest to judge.
  std::size_t runs_needed() const {
    const double noise = deviation() * t_quantile(freedom()) / kNormalQuantile;
    const double error = interval() / t_quantile(freedom());
    const double hardest =
        std::clamp(allowed, growth_of_means() - error, growth_of_means() + error);
    const auto settles = [&](std::size_t runs) {
      const auto count = static_cast<double>(runs);
      const double later = t_quantile(2 * count - 2) * noise * std::sqrt(2 / count);
      if (exceeds() && growth() - displaced_high / count <= allowed) return false;
      return kIntervalsForCertainty * later < allowed + std::abs(hardest - allowed);
    };
    std::size_t runs = std::max(fewest_runs() + 1, kRunsForASpread);
    while (runs < kMostRuns && !settles(runs)) ++runs;
    return runs;
  }

  std::size_t fewest_runs() const { return std::min(low.size(), high.size()); }
  double growth_of_means() const { return high.mean() - low.mean(); }
  double freedom() const { return static_cast<double>(low.size() + high.size() - 2); }
  double deviation() const {
    return std::sqrt((low.squared_deviations() + high.squared_deviations()) / freedom());
  }

  /// Half the width of the 95% interval of the difference.
  double interval() const {
    return t_quantile(freedom()) * deviation() *
           std::sqrt(1 / static_cast<double>(low.size()) + 1 / static_cast<double>(high.size()));
  }

  /// In one run all the time without a core may have fallen here; over several, that evens out.
  double explained_by_load(std::size_t runs) const {
    return std::max(displaced_high / static_cast<double>(runs), displaced_high - displaced_low);
  }

  /// One slow run widens the interval, but on a quiet machine cannot make the fastest ones differ.
  bool quickest_runs_differ() const {
    // Of two runs the median is the quicker, which says nothing of the noise.
    const double typical = low.size() < kRunsForASpread ? low.most() : low.median();
    const double noise = typical - low.least() + high.median() - high.least();
    return !evidence.was_busy && high.least() - typical > std::max(allowed, 2 * noise);
  }

  /// Chance alone parts three runs from three others once in twenty times. So the gap must be wide
  /// too, and only the few paths that can move the whole get this test.
  bool are_far_apart() const {
    return fewest_runs() >= kRunsForASpread && high.least() - low.most() > allowed &&
           growth() > std::max({kLimitsForFarApart * allowed, tolerance * evidence.whole,
                                2 * (low.most() - low.least())});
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
    judgement.verdict = Ruling::improvement;
  } else if (slower.is_in_doubt()) {
    judgement.verdict = Ruling::too_noisy;
    judgement.may_matter =
        std::max(evidence.before.median(), slower.worst_growth()) > tolerance * evidence.whole;
    judgement.remedy = slower.needs_a_quiet_machine() ? Remedy::quiet_machine
                       : slower.has_spread()          ? Remedy::more_runs
                                                      : Remedy::repeats;
    const std::size_t runs =
        judgement.remedy == Remedy::more_runs ? slower.runs_needed() : kRunsForASpread;
    judgement.more_runs = std::max(runs, slower.fewest_runs() + 1) - slower.fewest_runs();
  }
  return judgement;
}

}  // namespace kp
