// Memory that grows for as long as the main loop runs, whether or not it is freed in the end.
#include <algorithm>
#include <functional>

#include "findings/rules.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// From when to when the longest path with a series was called; without one, the whole run.
std::pair<double, double> span_of_loop(const ProgramReport& report) {
  const auto is_shorter = [&](const auto& a, const auto& b) {
    return report.paths[a.first].work.value < report.paths[b.first].work.value;
  };
  auto longest = report.trends.end();
  for (auto next = report.trends.begin(); next != report.trends.end(); ++next) {
    const bool is_loop = report.paths[next->first].calls >= kCallsOfALoop;
    if (is_loop && (longest == report.trends.end() || is_shorter(*longest, *next))) longest = next;
  }
  if (longest == report.trends.end()) return {0, report.time};
  const Series& series = longest->second.series;
  const std::vector<std::size_t> filled = series.filled();
  return {series.start_of(filled.front()), series.start_of(filled.back())};
}

/// By how much the least that is live rises from window to window; 0 unless it does in nearly all.
double steady_rise(const std::vector<MemoryPoint>& timeline, std::pair<double, double> span) {
  constexpr int kStretches = 8;
  const double width = (span.second - span.first) / kStretches;
  std::vector<std::uint64_t> floors;
  std::uint64_t live = 0;
  auto point = timeline.begin();
  for (int window = 0; window < kStretches; ++window) {
    const double start = span.first + window * width;
    for (; point != timeline.end() && point->time <= start; ++point) live = point->bytes;
    floors.push_back(live);
    for (; point != timeline.end() && point->time < start + width; ++point) {
      live = point->bytes;
      floors.back() = std::min(floors.back(), live);
    }
  }
  // The first window may hold the set-up's allocations.
  int rises = 0;
  for (std::size_t i = 2; i < floors.size(); ++i) {
    if (floors[i] < floors[i - 1]) return 0;
    if (floors[i] > floors[i - 1]) ++rises;
  }
  const bool is_steady = rises >= kStretches - 3 && floors.back() > floors[floors.size() - 2];
  return is_steady ? static_cast<double>(floors.back() - floors[1]) : 0;
}

/// The allocations of one place, whose labels may differ in a step's number.
struct Pile {
  const ViewGroup* first = nullptr;
  double allocations = 0;
  double allocated_bytes = 0;
  double count = 0;  // This and `bytes` are of the peak.
  double bytes = 0;
};

std::vector<Place> places_of_growth(const ProgramReport& report, const SpaceProfile& space) {
  std::map<std::pair<NodeId, std::string>, Pile> piles;
  for (const ViewGroup& views : space.peak.views) {
    Pile& pile = piles[{views.node, without_numbers(views.label)}];
    if (pile.first == nullptr) pile.first = &views;
    pile.count += static_cast<double>(views.count);
    pile.bytes += static_cast<double>(views.bytes);
  }
  for (const ViewGroup& views : space.allocations) {
    const auto pile = piles.find({views.node, without_numbers(views.label)});
    if (pile == piles.end()) continue;
    pile->second.allocations += report.per_rank(views.count);
    pile->second.allocated_bytes += report.per_rank(views.bytes);
  }
  std::vector<Place> places;
  for (const auto& [site, pile] : piles) {
    const ViewGroup& views = *pile.first;
    if (is_kokkos_scratch(views.label)) continue;
    const std::string start =
        formatted("{}, allocated {},", views_named(views), within(report, views.node));
    const std::string size = formatted("{} of {}", bytes_text(pile.bytes), printable(space.name));
    if (pile.count >= kCallsOfALoop) {
      places.push_back({views.node, 0, pile.bytes,
                        formatted("{} piles up: {} of them hold {} at the peak", start,
                                  count_text(pile.count), size),
                        &views});
      continue;
    }
    // One that is made again and again, and whose last is well above its mean size.
    if (pile.allocations < kCallsOfALoop) continue;
    const double mean_size = pile.allocated_bytes / pile.allocations;
    if (const double size_at_peak = ratio(pile.bytes, pile.count); size_at_peak > 1.1 * mean_size) {
      places.push_back(
          {views.node, 0, size_at_peak,
           formatted("{} is made anew {} times and grows to {} of {}", start,
                     count_text(pile.allocations), bytes_text(size_at_peak), printable(space.name)),
           &views});
    }
  }
  return places;
}

}  // namespace

Finding growing_memory(const ProgramReport& report) {
  Finding finding{"Memory grows with every step",
                  "Release what each step no longer needs, or reuse one View. A longer run will "
                  "need more memory in proportion."};
  const std::pair<double, double> span = span_of_loop(report);
  for (const SpaceProfile& space : report.profile.spaces) {
    const double rise = steady_rise(space.peak.timeline, span);
    if (rise == 0) continue;
    std::vector<Place> places = places_of_growth(report, space);
    const auto is_minor = [&](const Place& it) { return it.bytes < rise / 20; };
    places.erase(std::remove_if(places.begin(), places.end(), is_minor), places.end());
    // What a set-up piled up is live at the peak too. It is not in the loop, where there is one.
    const auto is_in_loop = [&](const Place& it) {
      NodeId id = it.node;
      while (id != kRoot && report.paths[id].calls < kCallsOfALoop) id = report.tree[id].parent;
      return id != kRoot;
    };
    if (std::any_of(places.begin(), places.end(), is_in_loop))
      places.erase(std::remove_if(places.begin(), places.end(), std::not_fn(is_in_loop)),
                   places.end());
    double explained = 0;
    for (const Place& place : places) explained += place.bytes;
    if (explained >= rise / 2)
      finding.places.insert(finding.places.end(), places.begin(), places.end());
  }
  return finding;
}

}  // namespace kp
