// How host kernels use their threads and cores. All rules but the first need the CPU's samples.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "findings/rules.hpp"
#include "runtime/base/clock.hpp"

namespace kp {
namespace {

bool knows_its_cpus(const RankProfile& rank) { return rank.threads > 0 && !rank.cpus.empty(); }

struct Occupation {
  std::size_t threads = 0;
  std::size_t processors = 0;

  double load() const {
    return ratio(static_cast<double>(threads), static_cast<double>(processors));
  }
};

/// All hosts' threads and cores. Ranks that the profile lacks may be using the others.
Occupation whole_occupation(const ProgramReport& report) {
  std::set<std::pair<std::string_view, int>> cores;
  std::size_t threads = 0;
  int known_ranks = 0;
  for (const RankProfile& rank : report.profile.ranks) {
    if (!knows_its_cpus(rank)) continue;
    for (const int core : rank.cores) cores.emplace(rank.host, core);
    threads += rank.threads;
    ++known_ranks;
  }
  return known_ranks >= report.program.rank_count ? Occupation{threads, cores.size()}
                                                  : Occupation{};
}

std::string cure_for(const Crowding& crowding) {
  if (crowding.is_host_full)
    return "The node has fewer processors than the job has threads on it. Lower OMP_NUM_THREADS, "
           "or the ranks on each node.";
  const std::size_t each = (crowding.threads + crowding.ranks.size() - 1) / crowding.ranks.size();
  // OpenMP binds within what its process was given, so it cannot keep ranks apart.
  return formatted(
      "Have the launcher give each rank {1} of its own: srun --cpus-per-task={0} --cpu-bind=cores, "
      "Open MPI's --map-by slot:PE={0} --bind-to core, or MPICH's -bind-to core:{0}. Or unset "
      "OMP_PROC_BIND and OMP_PLACES, and drop any taskset.",
      each, counted(each, "core"));
}

/// For each node, the seconds that all its threads together waited for work.
std::vector<double> idle_times(const ProgramReport& report) {
  std::vector<double> idle(report.tree.size());
  for (const auto& [spot, time] : report.profile.code.samples) {
    if (spot.activity == Activity::spinning) idle[spot.node] += report.per_rank(time);
  }
  return idle;
}

}  // namespace

Finding crowded_cores(const ProgramReport& report, Savings& savings) {
  Finding finding{"Several threads on one core", ""};
  const std::optional<Crowding>& crowding = report.contention.crowding;
  if (!crowding) return finding;
  finding.cure = cure_for(*crowding);
  // With no more processors the work must still take turns, and only the waiting can go.
  finding.is_upper_bound = crowding->is_host_full;
  const double own_turns = 1 - std::min(report.contention.share, 1 - 1 / crowding->load());
  // In MPI, a rank spins through its turn while the one that it waits for has none.
  const double in_mpi = report.contention.matters() ? report.share_in_mpi() : 0;
  const double share = 1 - own_turns * (1 - in_mpi);
  const std::size_t cpus = crowding->cpus.size();
  finding.add(
      {kRoot, std::min(savings.take_whole(kRoot, share), share * report.time)},
      "{} threads{} may run only on {}, so they take turns", crowding->threads,
      report.has_ranks() ? formatted(" of rank{} {}", crowding->ranks.size() > 1 ? "s" : "",
                                     ranks_text(crowding->ranks))
                         : "",
      cpus == 1 ? formatted("processor {}", crowding->cpus[0]) : counted(cpus, "processor"));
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
    const auto threads = static_cast<double>(by_thread.size());
    const auto busiest = std::max_element(by_thread.begin(), by_thread.end());
    const double most = report.per_rank(*busiest);
    const double mean =
        report.per_rank(std::accumulate(by_thread.begin(), by_thread.end(), 0.0)) / threads;
    // Sampling alone makes no difference as large as this.
    const double chance = 4 * std::sqrt(mean * report.per_rank(report.profile.code.sample_period));
    const double least_loss = std::max(chance, mean / 4);
    const PathFigures& kernel = report.paths[id];
    const double idle_each = idle[id] / threads;
    // Else some thread was without a core, and the others' waiting is no fault of the kernel's.
    const bool all_had_cores = mean + idle_each > 0.92 * kernel.time.value;
    if (most - mean > least_loss) {
      finding.add({id, savings.take(id, most - mean)}, "In {}, thread {} of {} does {} of the work",
                  mention(report, id), busiest - by_thread.begin(), by_thread.size(),
                  percent_text(ratio(most, mean * threads)));
    } else if (all_had_cores && idle_each > least_loss && kernel.each.value >= kShortestLaunch) {
      finding.add({id, savings.take(id, idle_each)},
                  "In {}, the {} threads wait for each other for {} of the time",
                  mention(report, id), by_thread.size(),
                  percent_text(std::min(ratio(idle_each, kernel.time.value), 1.0)));
    }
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
  double seconds = 0;
  for (const auto& [id, by_thread] : report.profile.code.work_by_thread)
    seconds += savings.take(id, savings.left_at(id) * (1 - whole.load()));
  finding.add({kRoot, seconds}, "The run was given {}, but its host kernels have {}",
              counted(whole.processors, "core"), counted(whole.threads, "thread"));
  return finding;
}

}  // namespace kp
