// A rank may be late with no more work than the others, since its core is slower: it runs at a
// lower clock rate, or another hardware thread has part of it. The scheduler's counts show neither.
#include <algorithm>

#include "findings/rules.hpp"

namespace kp {
namespace {

/// The mean pace of the ranks over that of one; 1 where that one is no slower, or one is unknown.
double speed_of(const Profile& profile, const RankProfile& rank, double RankProfile::*pace) {
  double sum = 0;
  for (const RankProfile& it : profile.ranks) {
    if (it.*pace == 0) return 1;
    sum += it.*pace;
  }
  return std::min(sum / static_cast<double>(profile.ranks.size()) / rank.*pace, 1.0);
}

double lost_to_its_core(const ProgramReport& report, const RankProfile& rank) {
  if (report.has_device_times()) return 0;
  return (1 - speed_of(report.profile, rank, &RankProfile::core_pace)) *
         (rank.time - rank.mpi_time);
}

/// What a rank's kernels take beyond the mean, judged by their quickest calls at each core's best.
double excess_of_quickest_calls(const ProgramReport& report, const RankProfile& rank) {
  const double speed = speed_of(report.profile, rank, &RankProfile::best_core_pace);
  double excess = 0;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    const Spread& quickest = report.tree[id].rank_quickest;
    if (!is_kernel(report.tree[id].kind) || quickest.max_rank != rank.rank ||
        report.paths[id].calls < kCallsOfALoop)
      continue;
    // One lucky call on another rank must not count for more than the kernel's whole difference.
    const double in_all = report.tree[id].rank_time.max - report.paths[id].time.value;
    const double share = ratio(speed * quickest.max, report.per_rank(quickest.sum)) - 1;
    excess += std::max(std::min(share * report.paths[id].time.value, in_all), 0.0);
  }
  return excess;
}

}  // namespace

double beyond_its_core(const ProgramReport& report, int rank, double seconds) {
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  const auto own = std::find_if(ranks.begin(), ranks.end(),
                                [&](const RankProfile& it) { return it.rank == rank; });
  const double lost = own != ranks.end() ? lost_to_its_core(report, *own) : 0;
  if (lost == 0) return seconds;
  // Code that waits for its caches was seen to lose up to four times as much as the fixed loop.
  if (seconds - 4 * lost >= kLeastImbalance * report.time) return seconds - lost;
  // Neither sign is sure by itself, so both must agree.
  return std::max(std::min(excess_of_quickest_calls(report, *own), seconds - lost), 0.0);
}

Finding slow_core(const ProgramReport& report) {
  Finding finding{"A rank's core was slower than the others'",
                  "The other ranks wait for it, though its work may be even. If that comes again, "
                  "look at its node: clock rate, hardware threads, and other jobs."};
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  const RankProfile& slowest =
      *std::max_element(ranks.begin(), ranks.end(),
                        [](const auto& a, const auto& b) { return a.core_pace < b.core_pace; });
  if (lost_to_its_core(report, slowest) < std::max(kLeastImbalance * report.time, kLeastSeconds))
    return finding;
  finding.add({kRoot},
              "On rank {}, on {}, a fixed loop took {} longer than in the mean of the ranks",
              slowest.rank, printable(slowest.host),
              percent_text(1 / speed_of(report.profile, slowest, &RankProfile::core_pace) - 1));
  return finding;
}

}  // namespace kp
