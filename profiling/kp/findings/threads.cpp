// How host kernels use their threads and cores. These rules need the CPU's samples.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "findings/rules.hpp"
#include "runtime/base/clock.hpp"

namespace kp {
namespace {

std::map<std::string_view, std::vector<const RankProfile*>> ranks_by_host(const Profile& profile) {
  std::map<std::string_view, std::vector<const RankProfile*>> hosts;
  for (const RankProfile& rank : profile.ranks) {
    if (rank.threads > 0 && !rank.cpus.empty()) hosts[rank.host].push_back(&rank);
  }
  return hosts;
}

struct Occupation {
  std::size_t threads = 0;
  std::size_t processors = 0;

  double load() const {
    return ratio(static_cast<double>(threads), static_cast<double>(processors));
  }
};

/// The threads that are confined to some rank's processors, where that is tightest.
Occupation tightest_occupation(const Profile& profile) {
  Occupation tightest;
  for (const auto& [host, ranks] : ranks_by_host(profile)) {
    std::map<std::vector<int>, std::size_t> threads_on;
    for (const RankProfile* rank : ranks) threads_on[rank->cpus] += rank->threads;
    for (const auto& [cpus, own_threads] : threads_on) {
      Occupation here{0, cpus.size()};
      for (const auto& [others, threads] : threads_on) {
        if (std::includes(cpus.begin(), cpus.end(), others.begin(), others.end()))
          here.threads += threads;
      }
      if (here.load() > tightest.load()) tightest = here;
    }
  }
  return tightest;
}

/// All hosts' threads and cores. Ranks that the profile lacks may be using the others.
Occupation whole_occupation(const ProgramReport& report) {
  Occupation whole;
  const auto hosts = ranks_by_host(report.profile);
  int known_ranks = 0;
  for (const auto& [host, ranks] : hosts) {
    std::set<int> cores;
    for (const RankProfile* rank : ranks) {
      cores.insert(rank->cores.begin(), rank->cores.end());
      whole.threads += rank->threads;
      ++known_ranks;
    }
    whole.processors += cores.size();
  }
  return known_ranks >= report.program.rank_count ? whole : Occupation{};
}

/// The seconds that a kernel's threads worked, as means per rank.
struct ThreadWork {
  ThreadWork(const ProgramReport& report, const std::vector<double>& by_thread)
      : threads(static_cast<double>(by_thread.size())),
        busiest(std::max_element(by_thread.begin(), by_thread.end()) - by_thread.begin()),
        most(report.per_rank(by_thread[busiest])),
        mean(report.per_rank(std::accumulate(by_thread.begin(), by_thread.end(), 0.0)) / threads),
        chance(4 * std::sqrt(mean * report.per_rank(report.profile.code.sample_period))) {}

  double threads;
  std::size_t busiest;
  double most;
  double mean;
  double chance;  ///< Sampling alone makes no difference as large as this.
};

/// For each node, the seconds that all its threads together waited for work.
std::vector<double> idle_times(const ProgramReport& report) {
  std::vector<double> idle(report.tree.size());
  for (const auto& [spot, time] : report.profile.code.samples) {
    if (spot.activity == Activity::spinning) idle[spot.node] += report.per_rank(time);
  }
  return idle;
}

/// A cause that lies in no one kernel: `stake` says what each would save.
template <class Stake>
void claim_from_all_kernels(Finding& finding, const ProgramReport& report, Savings& savings,
                            const std::string& evidence, Stake stake) {
  double seconds = 0;
  for (const auto& [id, by_thread] : report.profile.code.work_by_thread)
    seconds += savings.take(id, stake(id, by_thread));
  finding.places.push_back({kRoot, seconds, 0, evidence});
}

}  // namespace

Finding crowded_cores(const ProgramReport& report, Savings& savings) {
  Finding finding{"Several threads on one core",
                  "Give each thread a core, as with srun --cpus-per-task, mpirun --map-by "
                  "slot:PE=N or OMP_PLACES=cores. Where there are no more, lower OMP_NUM_THREADS."};
  finding.is_estimate = true;
  const Occupation tightest = tightest_occupation(report.profile);
  if (tightest.load() <= 1) return finding;
  claim_from_all_kernels(
      finding, report, savings,
      formatted("{} threads of host kernels may run on only {}, so they take turns",
                tightest.threads, counted(tightest.processors, "processor")),
      [&](NodeId id, const std::vector<double>& by_thread) {
        return report.paths[id].self.value - ThreadWork(report, by_thread).most;
      });
  return finding;
}

Finding uneven_threads(const ProgramReport& report, Savings& savings) {
  // In shorter launches, threads mostly wait for each other to start.
  constexpr double kShortestLaunch = 200e-6;
  Finding finding{
      "Threads with uneven work",
      "Spread the costly iterations: use Kokkos::Schedule<Kokkos::Dynamic>, or give the "
      "kernel more iterations than threads."};
  finding.is_estimate = true;
  const std::vector<double> idle = idle_times(report);
  for (const auto& [id, by_thread] : report.profile.code.work_by_thread) {
    // Ranks with fewer threads would make the later ones seem idle.
    if (report.host_threads != static_cast<int>(by_thread.size())) continue;
    const ThreadWork work(report, by_thread);
    const PathFigures& kernel = report.paths[id];
    const auto matters = [&](double loss) { return loss > std::max(work.chance, work.mean / 4); };
    const double idle_each = idle[id] / work.threads;
    // Else some thread was without a core, and the others' waiting is no fault of the kernel's.
    const bool all_had_cores = work.mean + idle_each > 0.92 * kernel.time.value;
    std::string evidence;
    double loss = work.most - work.mean;
    if (matters(loss)) {
      evidence =
          formatted("In {}, thread {} of {} does {} of the work", mention(report, id), work.busiest,
                    by_thread.size(), percent_text(ratio(work.most, work.mean * work.threads)));
    } else if (all_had_cores && matters(idle_each) && kernel.each.value >= kShortestLaunch) {
      loss = idle_each;
      evidence = formatted("In {}, the {} threads wait for each other for {} of the time",
                           mention(report, id), by_thread.size(),
                           percent_text(std::min(ratio(idle_each, kernel.time.value), 1.0)));
    }
    if (!evidence.empty()) finding.places.push_back({id, savings.take(id, loss), 0, evidence});
  }
  return finding;
}

Finding unused_cores(const ProgramReport& report, Savings& savings) {
  Finding finding{"Cores with no thread",
                  "Raise OMP_NUM_THREADS or the number of ranks, or ask for fewer cores. Kernels "
                  "that wait for memory gain less."};
  finding.is_upper_bound = true;
  const Occupation whole = whole_occupation(report);
  if (whole.threads >= whole.processors) return finding;
  claim_from_all_kernels(
      finding, report, savings,
      formatted("The run was given {}, but its host kernels have {}",
                counted(whole.processors, "core"), counted(whole.threads, "thread")),
      [&](NodeId id, const std::vector<double>& /*by_thread*/) {
        return savings.left_at(id) * (1 - whole.load());
      });
  return finding;
}

}  // namespace kp
