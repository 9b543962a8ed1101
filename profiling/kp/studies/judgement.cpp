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
class Question {
 public:
  Question(const TimeEvidence& evidence, double tolerance, bool is_swapped)
      : evidence_(evidence),
        low_(is_swapped ? evidence.after : evidence.before),
        high_(is_swapped ? evidence.before : evidence.after),
        displaced_low_(is_swapped ? evidence.displaced_after : evidence.displaced_before),
        displaced_high_(is_swapped ? evidence.displaced_before : evidence.displaced_after),
        allowed_(std::max(tolerance * evidence.before.median(), evidence.least_change)),
        steady_(evidence.steady_change.value_or(0) * (is_swapped ? -1 : 1)),
        tolerance_(tolerance) {}

  double growth() const { return high_.median() - low_.median(); }
  bool exceeds() const { return growth() > allowed_; }
  bool has_spread() const { return low_.size() + high_.size() > 2; }

  bool is_certain() const {
    if (!exceeds() || growth() - explained_by_load(fewest_runs()) <= allowed_) return false;
    if (has_spread() &&
        high_.mean() - low_.mean() > kIntervalsForCertainty * interval(low_.size(), high_.size()))
      return true;
    if (fewest_runs() > 1) return stands_apart();
    return is_borne_out_by_calls();
  }

  /// Whether a regression could hide in the noise.
  bool is_in_doubt() const {
    if (exceeds()) return true;
    if (!has_spread())
      return explained_by_load(1) > allowed_ && low_.median() >= evidence_.run_time / 2;
    const double unseen = growth() + interval(low_.size(), high_.size()) - allowed_;
    return unseen > allowed_ && unseen > evidence_.least_change;
  }

  std::size_t runs_needed() const {
    std::size_t runs = std::max(fewest_runs() + 1, kRunsForASpread);
    const auto settles = [&] {
      if (!exceeds()) return !has_spread() || growth() + interval(runs, runs) <= 2 * allowed_;
      const double noise = has_spread() ? kIntervalsForCertainty * interval(runs, runs) : 0;
      return std::max(noise, displaced_high_.median() / static_cast<double>(runs)) <
             std::clamp(high_.mean() - low_.mean(), allowed_, growth());
    };
    while (runs < kMostRuns && !settles()) ++runs;
    return runs;
  }

 private:
  std::size_t fewest_runs() const { return std::min(low_.size(), high_.size()); }

  /// Half the width of the 95% interval of the difference, with that many runs as noisy as these.
  double interval(std::size_t low_runs, std::size_t high_runs) const {
    const double variance = (low_.squared_deviations() + high_.squared_deviations()) /
                            static_cast<double>(low_.size() + high_.size() - 2);
    const auto a = static_cast<double>(low_runs);
    const auto b = static_cast<double>(high_runs);
    return t_quantile(a + b - 2) * std::sqrt(variance * (1 / a + 1 / b));
  }

  /// In one run all the time without a core may have fallen here; over several, that evens out.
  double explained_by_load(std::size_t runs) const {
    return std::max(displaced_high_.median() / static_cast<double>(runs),
                    displaced_high_.median() - displaced_low_.median());
  }

  /// One slow run widens the interval, but on a quiet machine cannot make the fastest ones differ.
  bool stands_apart() const {
    const bool was_busy =
        std::max(displaced_low_.median(), displaced_high_.median()) > evidence_.run_time / 20;
    return !was_busy && high_.least() - low_.least() > allowed_ &&
           high_.least() - low_.median() > std::max(allowed_, 2 * (low_.median() - low_.least()));
  }

  /// A busy machine slows many calls, but rarely the fastest; and rarely doubles a time.
  bool is_borne_out_by_calls() const {
    const double change = high_.least() - low_.least();
    if (change <= allowed_ || high_.least() <= low_.most()) return false;
    return !evidence_.steady_change || steady_ > tolerance_ * evidence_.before.least() ||
           change > low_.least();
  }

  const TimeEvidence& evidence_;
  const Readings& low_;
  const Readings& high_;
  const Readings& displaced_low_;
  const Readings& displaced_high_;
  double allowed_;
  double steady_;
  double tolerance_;
};

}  // namespace

Judgement judge_time(const TimeEvidence& evidence, double tolerance) {
  Judgement judgement;
  judgement.spread = std::max(evidence.before.most() - evidence.before.least(),
                              evidence.after.most() - evidence.after.least());
  const Question slower(evidence, tolerance, false);
  if (slower.is_certain()) {
    judgement.verdict = Ruling::regression;
  } else if (Question(evidence, tolerance, true).is_certain()) {
    judgement.is_improvement = true;
  } else if (slower.is_in_doubt()) {
    judgement.verdict = Ruling::too_noisy;
    judgement.runs_needed = slower.runs_needed();
  }
  return judgement;
}

}  // namespace kp
