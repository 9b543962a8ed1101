#include "timer_data.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/file.hpp"
#include "runtime/names.hpp"
#include "runtime/text.hpp"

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

std::vector<const TimerEntry*> TimerData::of_kinds(KindSet kinds) const {
  std::vector<const TimerEntry*> found;
  for (const TimerEntry& entry : entries) {
    if (contains(kinds, entry.kind)) found.push_back(&entry);
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const TimerEntry* a, const TimerEntry* b) { return a->time > b->time; });
  return found;
}

MergedFiles read_dat_files(const std::vector<std::string>& paths) {
  constexpr std::size_t kLargestFile = 1U << 30U;
  MergedFiles merged;
  for (const std::string& path : paths) {
    try {
      TimerData one = from_dat(read_file_or_throw(path, kLargestFile));
      TimerData& all = merged.data ? *merged.data : merged.data.emplace();
      all.run_time += one.run_time;
      all.kernel_time += one.kernel_time;
      for (TimerEntry& entry : one.entries) {
        if (is_kernel(entry.kind)) entry.label = readable_name(entry.label);
        all.entries.push_back(std::move(entry));
      }
      all.combine();
    } catch (const std::runtime_error& error) {
      write_to(stderr, formatted("cannot read {}: {}\n", printable(path), error.what()));
      merged.all_read = false;
    }
  }
  return merged;
}

int finish_reader(const MergedFiles& files, std::string_view output) {
  const int error = write_to(stdout, output);
  if (error != 0 && error != EPIPE)
    write_to(stderr, formatted("cannot write the output: {}\n", error_text(error)));
  return files.all_read && error == 0 ? 0 : 1;
}

}  // namespace kp
