#include "launch/machine_limits.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "launch/peak_loops.hpp"
#include "runtime/base/scope.hpp"
#include "runtime/io/process.hpp"

namespace kp {
namespace {

constexpr Nanoseconds kTimeForAll = 1'500'000'000;
constexpr Nanoseconds kTimeForARate = 25'000'000;
constexpr std::uint64_t kMiB = 1U << 20U;

/// Threads that all run the same code, and time their work together.
class Team {
 public:
  /// Each thread may run on the processors of its rank.
  explicit Team(std::vector<const std::vector<int>*> cpus) : cpus_(std::move(cpus)) {}

  std::size_t size() const { return cpus_.size(); }

  /// `work` gets the thread's number.
  template <class Work>
  void run(Work work) {
    std::vector<std::thread> threads;
    threads.reserve(size());
    for (std::size_t number = 0; number < size(); ++number) {
      threads.emplace_back([&, number] {
        cpu_set_t set{};
        for (const int cpu : *cpus_[number]) CPU_SET(cpu, &set);
        sched_setaffinity(0, sizeof(set), &set);
        work(number);
      });
    }
    for (std::thread& it : threads) it.join();
  }

  /// Waits for all threads. Each gets the time at which the last one came.
  Nanoseconds meet() {
    const std::uint64_t round = round_;
    if (++waiting_ == size()) {
      waiting_ = 0;
      met_at_ = now();
      ++round_;
    }
    while (round_ == round) std::this_thread::yield();
    return met_at_;
  }

  /// The fewest seconds in which all threads did `step`; the others had been disturbed.
  template <class Step>
  double best_time_of(Step step) {
    constexpr int kLeastTries = 3;
    const Nanoseconds start = meet();
    Nanoseconds best = INT64_MAX;
    Nanoseconds before = start;
    for (int tries = 0; tries < kLeastTries || before - start < kTimeForARate; ++tries) {
      step();
      const Nanoseconds after = meet();
      best = std::min(best, after - std::exchange(before, after));
    }
    return seconds(best);
  }

 private:
  std::vector<const std::vector<int>*> cpus_;
  std::atomic<std::size_t> waiting_{0};
  std::atomic<std::uint64_t> round_{0};
  std::atomic<Nanoseconds> met_at_{0};
};

/// Gives the rates of one thread of the team. The data of each has up to `most_bytes`.
MachineLimits limits_of_a_thread(Team& team, std::uint64_t most_bytes, Nanoseconds deadline) {
  constexpr std::uint64_t kLeastCount = 1024;  // Three such arrays fit the smallest cache.
  constexpr std::uint64_t kBytesInAStep = 8 * kMiB;
  constexpr std::uint64_t kGap = 128;  // Keeps the three from competing for a cache's sets.
  const PeakLoops loops = peak_loops();
  const std::uint64_t room = most_bytes + kMiB;
  void* mapped =
      mmap(nullptr, room * team.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return {};
  const AtScopeEnd unmap([&] { munmap(mapped, room * team.size()); });

  MachineLimits limits;
  team.run([&](std::size_t number) {
    MachineLimits own{1, {}, 0, 0, loops.vector_bits};
    const auto rate_of = [&](double (*arithmetic)()) {
      return arithmetic() / team.best_time_of(arithmetic);
    };
    own.scalar_rate = rate_of(loops.scalar_arithmetic);
    own.vector_rate = rate_of(loops.vector_arithmetic);
    double* data = static_cast<double*>(mapped) + number * (room / kMiB * kMiB) / sizeof(double);
    Nanoseconds before = team.meet();
    for (std::uint64_t count = kLeastCount; 3 * count * sizeof(double) <= most_bytes; count *= 2) {
      const std::uint64_t bytes = 3 * count * sizeof(double);
      const std::uint64_t sweeps = std::max<std::uint64_t>(kBytesInAStep / bytes, 1);
      std::fill_n(data, 3 * (count + kGap), 1.0);
      const double time = team.best_time_of([&] {
        for (std::uint64_t sweep = 0; sweep < sweeps; ++sweep)
          loops.triad(data, data + count + kGap, data + 2 * (count + kGap), count);
      });
      own.bandwidths.push_back({bytes, static_cast<double>(bytes * sweeps) / time});
      // The next size would take twice as long.
      const Nanoseconds after = team.meet();
      if (after + 2 * (after - std::exchange(before, after)) > deadline) break;
    }
    if (number == 0) limits = own;
  });
  return limits;
}

}  // namespace

std::vector<MachineLimits> measure_limits(const Profile& profile) {
  const std::string host = Process::current().host;
  std::vector<const RankProfile*> ranks;
  std::uint64_t peak_bytes = 0;
  for (const RankProfile& rank : profile.ranks) {
    if (rank.host != host) continue;
    ranks.push_back(&rank);
    peak_bytes += rank.process_peak_bytes;
  }
  std::set<int> sizes;
  for (const Footprint& it : profile.host.footprints) sizes.insert(it.threads);
  if (ranks.empty() || sizes.empty()) return {};

  std::vector<MachineLimits> all;
  const Nanoseconds time_for_each = kTimeForAll / static_cast<Nanoseconds>(sizes.size());
  for (const int threads : sizes) {
    std::vector<const std::vector<int>*> cpus;
    for (const RankProfile* rank : ranks) {
      const std::size_t most = rank->cpus.empty() ? threads : rank->cpus.size();
      cpus.insert(cpus.end(), std::min<std::size_t>(threads, most), &rank->cpus);
    }
    Team team(cpus);
    // Well beyond the caches, but not much more than the job has shown that it may use.
    const std::uint64_t most_bytes =
        std::min(std::max(512 * kMiB, 64 * kMiB * team.size()), 2 * peak_bytes + 128 * kMiB);
    MachineLimits limits =
        limits_of_a_thread(team, most_bytes / team.size(), now() + time_for_each);
    if (limits.bandwidths.empty()) continue;
    const std::size_t in_a_rank = team.size() / ranks.size();
    const auto factor = static_cast<double>(in_a_rank);
    for (auto& [bytes, rate] : limits.bandwidths) {
      bytes *= in_a_rank;
      rate *= factor;
    }
    limits.scalar_rate *= factor;
    limits.vector_rate *= factor;
    limits.threads = threads;
    all.push_back(std::move(limits));
  }
  return all;
}

}  // namespace kp
