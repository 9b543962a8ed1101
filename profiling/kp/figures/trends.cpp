#include "figures/trends.hpp"

#include <algorithm>
#include <numeric>

#include "figures/readings.hpp"

namespace kp {
namespace {

constexpr std::size_t kWindows = 6;
constexpr double kLeastSuddenGrowth = 2;
constexpr double kTurnOnACore = 0.003;

std::uint64_t calls_apart(const SlowCalls::Call& a, const SlowCalls::Call& b) {
  return std::max(a.number, b.number) - std::min(a.number, b.number);
}

/// Noise moves a level either way, and seldom upwards so many times in a row.
bool rises_gradually(const std::vector<double>& levels) {
  std::size_t rises = 0;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    if (levels[i] < 0.9 * levels[i - 1]) return false;
    if (levels[i] > 1.03 * levels[i - 1]) ++rises;
  }
  // One leap and a few wobbles are no slope.
  double largest_rise = 0;
  for (std::size_t i = 1; i < levels.size(); ++i)
    largest_rise = std::max(largest_rise, levels[i] - levels[i - 1]);
  return rises + 2 >= levels.size() && levels.back() >= kLeastGradualGrowth * levels.front() &&
         largest_rise <= 0.6 * (levels.back() - levels.front());
}

/// A sweep over sizes goes up too, but comes down in between.
bool leaps_for_good(const std::vector<double>& levels) {
  for (std::size_t i = 1; i < levels.size(); ++i) {
    if (kLeastSuddenGrowth * levels[i] < levels[i - 1]) return false;
  }
  return std::min(levels.back(), levels[levels.size() - 2]) >= kLeastSuddenGrowth * levels.front();
}

/// Nested sweeps fall back to a small size, though too briefly to show in a window's level.
bool starts_over(const Series& series, const std::vector<std::size_t>& places) {
  double reached = series.slices()[places[0]].each();
  for (const std::size_t place : places) {
    const CallSlice& slice = series.slices()[place];
    if (10 * slice.least < reached) return true;
    if (slice.calls > 1) reached = std::max(reached, slice.least);  // One may be a slow step.
  }
  return false;
}

}  // namespace

std::map<NodeId, Trend> trends_of(const Profile& profile) {
  int width = 0;
  for (const auto& [id, history] : profile.histories)
    width = std::max({width, history.host.width_log2(), history.device.width_log2()});
  std::map<NodeId, Trend> trends;
  for (const auto& [id, history] : profile.histories) {
    const Node& node = profile.tree[id];
    const bool ran_on_device = node.device.time > 0 && contains(kKernels | kCopies, node.kind);
    if (ran_on_device && profile.gpu.has_gaps()) continue;  // Its series lacks most calls.
    Trend trend{ran_on_device ? history.device : history.host,
                ran_on_device ? Clock::device : Clock::host, static_cast<double>(history.ranks),
                ran_on_device || (node.estimated && profile.sampled) ? nullptr : &history.slow};
    trend.series.widen_to(width);
    if (id != kRoot && trend.series.filled().size() > 1) trends.emplace(id, std::move(trend));
  }
  return trends;
}

std::optional<double> time_without_core(const Profile& profile) {
  std::optional<double> most;
  for (const RankProfile& rank : profile.ranks) most = std::max(most, rank.time_without_core);
  return most;
}

std::optional<Drift> drift_in(const Series& series, bool by_quickest_calls, double load) {
  std::vector<std::size_t> places = series.filled();
  if (places.size() <= 2 * kWindows) return std::nullopt;
  places.erase(places.begin());  // The first calls pay for page faults and cold caches.
  if (!by_quickest_calls && starts_over(series, places)) return std::nullopt;
  const auto level_at = [&](std::size_t place) {
    const CallSlice& slice = series.slices()[places[place]];
    return by_quickest_calls ? slice.least : slice.each();
  };
  const auto median_of = [&](std::size_t first, std::size_t end) {
    Readings readings;
    for (; first < end; ++first) readings.add(level_at(first));
    return readings.median();
  };
  const auto border = [&](std::size_t window) { return window * places.size() / kWindows; };
  // Where calls are longer than a turn on the core, all of a slice's may have been interrupted.
  const auto quickest_in = [&](std::size_t window) {
    return series.sum(places[border(window)], places[border(window + 1) - 1] + 1).least;
  };
  std::vector<double> levels;
  levels.reserve(kWindows);
  for (std::size_t window = 0; window < kWindows; ++window) {
    levels.push_back(by_quickest_calls ? quickest_in(window)
                                       : median_of(border(window), border(window + 1)));
  }
  // Neighbours on the machine may slow ever more calls, but they let some through.
  const bool is_gradual = rises_gradually(levels) && quickest_in(kWindows - 1) > levels[0];
  if (levels[0] <= 0 || !(is_gradual || (!by_quickest_calls && leaps_for_good(levels))))
    return std::nullopt;

  // A call that outlasts a turn on the core is interrupted every time, and more as the load grows.
  const double usual_at_first = median_of(0, 3);
  const double usual_at_last = median_of(places.size() - 3, places.size());
  if (by_quickest_calls && usual_at_last > kTurnOnACore &&
      usual_at_last * (1 - load) < usual_at_first)
    return std::nullopt;

  Drift drift{{places.front(), places[border(1)]},
              {places[border(kWindows - 1)], places.back() + 1},
              std::min(levels.front(), usual_at_first),
              std::max(levels.back(), usual_at_last),
              0,
              by_quickest_calls};
  // Medians, so that a few slow calls are not taken for growth.
  double added = 0;
  for (std::size_t place = 0; place < places.size(); ++place) {
    const double level =
        median_of(std::max<std::size_t>(place, 1) - 1, std::min(place + 2, places.size()));
    added += (level - drift.at_first) * static_cast<double>(series.slices()[places[place]].calls);
  }
  drift.share = std::clamp(ratio(added, series.sum().time), 0.0, 1.0);
  return drift;
}

std::optional<Rhythm> rhythm_in(const std::vector<SlowCalls::Call>& longest, double calls,
                                double slow_calls) {
  constexpr std::size_t kLeastBeats = 4;
  std::optional<Rhythm> best;
  std::size_t most_beats = 0;
  const auto try_period = [&](const SlowCalls::Call& anchor, std::uint64_t period) {
    Readings beats;
    std::size_t looked_at = 0;
    for (std::size_t i = 0; i < longest.size(); ++i) {
      if (calls_apart(longest[i], anchor) % period != 0) continue;
      beats.add(longest[i].time);
      looked_at = i + 1;
    }
    // They must be most of what the period would bring, and if few, the longest calls too.
    const double expected = calls / static_cast<double>(period);
    const double keepable = std::min(expected, static_cast<double>(SlowCalls::kMostKept));
    const bool stand_out = 4 * beats.size() >= 3 * looked_at || beats.size() >= 2 * kLeastBeats - 1;
    if (beats.size() < kLeastBeats || !stand_out ||
        static_cast<double>(beats.size()) < 0.7 * keepable || expected > 1.25 * slow_calls + 1)
      return;
    if (beats.size() > most_beats || (beats.size() == most_beats && period > best->period)) {
      most_beats = beats.size();
      best = Rhythm{period, beats.median()};
    }
  };
  for (std::size_t a = 0; a < longest.size(); ++a) {
    for (std::size_t b = a + 1; b < longest.size(); ++b) {
      for (std::size_t c = b + 1; c < longest.size(); ++c) {
        const std::uint64_t period =
            std::gcd(calls_apart(longest[a], longest[b]), calls_apart(longest[a], longest[c]));
        if (period > 1) try_period(longest[a], period);
      }
    }
  }
  return best;
}

}  // namespace kp
