#include "timer_data.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/kokkos/names.hpp"

namespace kp {

void TimerData::combine() {
  const auto key = [](const TimerEntry& entry) { return std::tie(entry.label, entry.kind); };
  std::stable_sort(entries.begin(), entries.end(),
                   [&](const TimerEntry& a, const TimerEntry& b) { return key(a) < key(b); });
  std::vector<TimerEntry> distinct;
  for (TimerEntry& entry : entries) {
    if (distinct.empty() || key(distinct.back()) != key(entry)) {
      distinct.push_back(std::move(entry));
      continue;
    }
    TimerEntry& sum = distinct.back();
    sum.calls += entry.calls;
    sum.time += entry.time;
    sum.device_time += entry.device_time;
    sum.squared_times += entry.squared_times;
    sum.estimated = sum.estimated || entry.estimated;
  }
  entries = std::move(distinct);
}

void TimerData::make_readable(bool kokkos_mangles) {
  bool changed = false;
  for (TimerEntry& entry : entries) {
    if (!is_kernel(entry.kind)) continue;
    std::string name = readable_name(entry.label, kokkos_mangles);
    changed = changed || name != entry.label;
    entry.label = std::move(name);
  }
  if (changed) combine();
}

std::vector<const TimerEntry*> TimerData::of_kinds(KindSet kinds) const {
  std::vector<const TimerEntry*> found;
  for (const TimerEntry& entry : entries) {
    if (contains(kinds, entry.kind)) found.push_back(&entry);
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const TimerEntry* a, const TimerEntry* b) { return a->time > b->time; });
  return found;
}

}  // namespace kp
