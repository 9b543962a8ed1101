// Memory that grows for as long as the main loop runs, in Views or outside them.
#include <algorithm>

#include "findings/rules.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// From when to when the longest path with a series was called; without one, the whole run.
std::pair<double, double> span_of_loop(const ProgramReport& report) {
  std::optional<NodeId> longest;
  for (const auto& [id, trend] : report.trends) {
    const PathFigures& path = report.paths[id];
    if (path.calls >= kCallsOfALoop &&
        (!longest || path.work.value > report.paths[*longest].work.value))
      longest = id;
  }
  if (!longest) return {0, report.time};
  const Series& series = report.trends.at(*longest).series;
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

double rise_over(const std::vector<MemoryPoint>& timeline, std::pair<double, double> span) {
  const auto first = std::find_if(timeline.begin(), timeline.end(),
                                  [&](const MemoryPoint& it) { return it.time >= span.first; });
  const auto last = std::find_if(timeline.rbegin(), timeline.rend(),
                                 [&](const MemoryPoint& it) { return it.time <= span.second; });
  return static_cast<double>(last->bytes) - static_cast<double>(first->bytes);
}

/// The allocations of one place, whose labels may differ in a step's number.
struct Pile {
  const ViewGroup* first = nullptr;
  double allocations = 0;
  double allocated_bytes = 0;
  double count = 0;  // This and `bytes` are of the peak.
  double bytes = 0;
};

std::vector<Place> places_of_growth(const ProgramReport& report, const SpaceProfile& space,
                                    double least_bytes) {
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
    const double each = ratio(pile.bytes, pile.count);
    const bool piles_up = pile.count >= kCallsOfALoop;
    // Made again and again, and its last is well above its mean size.
    const bool swells =
        pile.allocations >= kCallsOfALoop && each > 1.1 * (pile.allocated_bytes / pile.allocations);
    const double bytes = piles_up ? pile.bytes : each;
    if (!(piles_up || swells) || bytes < least_bytes || is_kokkos_scratch(views.label)) continue;
    const std::string size = formatted("{} of {}", bytes_text(bytes), printable(space.name));
    const std::string how = piles_up ? formatted("piles up: {} of them hold {} at the peak",
                                                 count_text(pile.count), size)
                                     : formatted("is made anew {} times and grows to {}",
                                                 count_text(pile.allocations), size);
    places.push_back(
        {views.node,
         0,
         bytes,
         &views,
         {},
         formatted("{}, allocated {}, {}", views_named(views), within(report, views.node), how)});
  }
  return places;
}

}  // namespace

Finding growing_process(const ProgramReport& report) {
  constexpr double kLeastBytes = 32U << 20U;
  Finding finding{
      "The process grows with every step, outside Kokkos's Views",
      "Look in the main loop for malloc or new without a free, containers that are never "
      "cleared, and a library's handles that are never destroyed; a heap profiler names "
      "the line. A leak grows for as long as the run lasts. Large blocks that a loop allocates and "
      "frees can also fragment the heap, which may level off; a longer run tells the two apart."};
  const std::pair<double, double> span = span_of_loop(report);
  if (span.second - span.first < report.time / 2) return finding;
  const RankProfile* worst = nullptr;
  double most = kLeastBytes;
  for (const RankProfile& rank : report.profile.ranks) {
    const double rise = steady_rise(rank.growth, span) > 0 ? rise_over(rank.growth, span) : 0;
    if (rise <= most || rise < static_cast<double>(rank.process_peak_bytes) / 10) continue;
    most = rise;
    worst = &rank;
  }
  if (worst == nullptr) return finding;
  finding.add({kRoot, 0, most},
              "While the main loop runs, {} gains {} that Kokkos did not allocate, or {} a second",
              report.has_ranks() ? formatted("rank {}", worst->rank) : "the process",
              bytes_text(most), bytes_text(most / (span.second - span.first)));
  return finding;
}

Finding growing_memory(const ProgramReport& report) {
  Finding finding{"Memory grows with every step",
                  "Release what each step no longer needs, or reuse one View. A longer run will "
                  "need more memory in proportion."};
  const std::pair<double, double> span = span_of_loop(report);
  for (const SpaceProfile& space : report.profile.spaces) {
    const double rise = steady_rise(space.peak.timeline, span);
    if (rise == 0) continue;
    std::vector<Place> places = places_of_growth(report, space, rise / 20);
    // What a set-up piled up is live at the peak too. It is not in the loop, where there is one.
    const auto outside = std::stable_partition(places.begin(), places.end(), [&](const Place& it) {
      return is_in_a_loop(report, it.node);
    });
    if (outside != places.begin()) places.erase(outside, places.end());
    double explained = 0;
    for (const Place& place : places) explained += place.bytes;
    if (explained >= rise / 2)
      finding.places.insert(finding.places.end(), places.begin(), places.end());
  }
  return finding;
}

}  // namespace kp
