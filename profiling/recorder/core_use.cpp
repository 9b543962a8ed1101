#include "core_use.hpp"

#include <unistd.h>

#include <set>
#include <utility>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/process.hpp"

namespace kp {
namespace {

// The sums do not wait for each other, so they need the whole core, and show a hardware thread
// beside ours as well as a lower clock rate.
[[gnu::noinline]] Nanoseconds time_fixed_loop() {
  std::uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7,
                h = 8;  // NOLINT(readability-isolate-declaration)
  const Nanoseconds began = now();
  // A short loop would be timed by where it happens to lie in memory.
#pragma GCC unroll 8
  for (std::uint64_t i = 0; i < 2400; ++i) {
    a += i, b ^= i, c -= i, d += i, e ^= i, f -= i, g += i, h ^= i;
    asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h));
  }
  return now() - began;
}

}  // namespace

void CoreUse::take_pace(Nanoseconds age) {
  // The quicker of two, since an interrupt may fall into one.
  const double pace = seconds(std::min(time_fixed_loop(), time_fixed_loop()));
  weighted_paces_ += pace * seconds(age - std::exchange(paced_until_, age));
  latest_paces_.at(paces_++ % latest_paces_.size()) = pace;
  // Several in a row, so that whole calls ran at that pace too.
  const double sustained = *std::max_element(latest_paces_.begin(), latest_paces_.end());
  best_pace_ = paces_ <= latest_paces_.size() ? sustained : std::min(best_pace_, sustained);
}

std::map<pid_t, CoreUse::Times> CoreUse::read_times() {
  std::map<pid_t, Times> all;
  for (const pid_t id : threads_of_process()) {
    const std::vector<std::string> counts =
        split(read_file(formatted("/proc/self/task/{}/schedstat", id), 4096).bytes, " ");
    if (counts.size() < 2) continue;
    all[id] = {parse_number(counts[0]).value_or(0) / 1e9,
               parse_number(counts[1]).value_or(0) / 1e9};
  }
  return all;
}

// Kokkos does not say which threads are its own, but they are the ones that want a core the most.
void CoreUse::describe(RankProfile& rank) const {
  std::multimap<double, std::pair<pid_t, double>, std::greater<>> busiest_first;
  for (auto [id, times] : read_times()) {
    if (const auto earlier = at_start_.find(id); earlier != at_start_.end())
      times = {times.running - earlier->second.running, times.waiting - earlier->second.waiting};
    busiest_first.emplace(times.running + times.waiting, std::pair(id, times.waiting));
  }
  std::set<int> cpus;
  int left = std::max(rank.threads, 1);
  for (auto it = busiest_first.begin(); it != busiest_first.end() && left-- > 0; ++it) {
    const auto [id, waited] = it->second;
    rank.time_without_core = std::max(rank.time_without_core.value_or(0), waited);
    cpus.merge(cpus_of_thread(id));
  }
  // Threads that have ended may have had other cores.
  if (left <= 0) rank.cpus.assign(cpus.begin(), cpus.end());
  rank.core_pace = ratio(weighted_paces_, seconds(paced_until_));
  rank.best_core_pace = best_pace_;
  rank.host_cpus = static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 0L));
}

}  // namespace kp
