// Ranks that have more work than others. Whatever one rank spends longer on, the others spend in
// waiting for it, so a difference alone does not say which is the cause.
#include <algorithm>

#include "figures/mpi_time.hpp"
#include "findings/rules.hpp"
#include "runtime/base/clock.hpp"

namespace kp {
namespace {

/// How one path's time differs between the ranks.
struct Excess {
  NodeId node;
  Spread spread;
  double least;
  double mean;

  double seconds() const { return spread.max - mean; }
};

Excess excess_of(const ProgramReport& report, NodeId id, const Spread& spread) {
  return {id, spread, spread.min_over(report.profile.ranks.size()), report.per_rank(spread.sum)};
}

/// Kernels cannot wait for other ranks, so theirs is work.
std::vector<Excess> in_kernels(const ProgramReport& report) {
  std::vector<Excess> found;
  std::vector<bool> is_in_kernel(report.tree.size());
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    is_in_kernel[id] = is_in_kernel[node.parent] || is_kernel(node.kind);
    if (report.has_device_times()) {
      if (node.rank_device.max > 0) found.push_back(excess_of(report, id, node.rank_device));
    } else if (is_in_kernel[id] && !is_in_kernel[node.parent]) {
      found.push_back(excess_of(report, id, node.rank_time));
    }
  }
  return found;
}

std::vector<Excess> on_the_host(const ProgramReport& report) {
  std::vector<Excess> found;
  for (NodeId id = kRoot; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    if (!holds_host_work(node) && (!is_io(node) || is_mpi(node))) continue;
    // Self time holds the tools' own, which differs between ranks too and is known only as a mean.
    const Excess excess = excess_of(report, id, node.rank_self);
    if (excess.seconds() >= report.per_rank(node.tool_time + node.wait_time))
      found.push_back(excess);
  }
  return found;
}

std::vector<Excess> everywhere(const ProgramReport& report) {
  std::vector<Excess> found = in_kernels(report);
  for (const Excess& excess : on_the_host(report)) found.push_back(excess);
  return found;
}

/// The `candidates` where `rank` is the slowest, enough to count towards `stake`, and their sum.
std::pair<std::vector<Excess>, double> causes_on(const ProgramReport& report, int rank,
                                                 double stake,
                                                 const std::vector<Excess>& candidates) {
  std::vector<Excess> causes;
  double sum = 0;
  for (const Excess& excess : candidates) {
    if (excess.spread.max_rank != rank ||
        excess.seconds() <= std::max(report.paths[excess.node].work_margin().value, stake / 100))
      continue;
    causes.push_back(excess);
    sum += excess.seconds();
  }
  return {causes, sum};
}

bool matters(const ProgramReport& report, double seconds, double least_share) {
  return seconds >= kLeastSeconds && seconds >= least_share * report.tree[kRoot].rank_time.max;
}

void add_excess(Finding& finding, const ProgramReport& report, const Excess& excess,
                double seconds) {
  const Node& node = report.tree[excess.node];
  const std::string what = excess.node == kRoot ? "The top level"
                           : node.kind == Kind::region
                               ? "The host's own time in " + named(node.name)
                               : mention(report, excess.node);
  finding.add({excess.node, seconds}, "{} takes {} on rank {}, against a mean of {}", what,
              time_text(excess.spread.max), excess.spread.max_rank, time_text(excess.mean));
}

/// Of two regions whose differences mirror each other, whether the signs point to `first` as the
/// work: the late rank hardly waits, and work comes before the wait for it.
bool is_the_work(const ProgramReport& report, const Excess& first, const Excess& second) {
  const auto is_everywhere = [&](const Excess& it) {
    return it.spread.ranks == report.profile.ranks.size();
  };
  const auto floor = [](const Excess& it) { return ratio(it.least, it.spread.max); };
  if (!is_everywhere(first) || !is_everywhere(second)) return is_everywhere(second);
  const bool comes_first =
      second.node == kRoot || (first.node != kRoot && first.node < second.node);
  return comes_first && floor(first) > 3 * floor(second);
}

bool is_host_work(const ProgramReport& report, const Excess& excess,
                  const std::vector<Excess>& all) {
  const auto range = [](const Excess& it) { return it.spread.max - it.least; };
  const Excess* mirror = nullptr;
  for (const Excess& other : all) {
    if (other.spread.max_rank != excess.spread.max_rank &&
        range(other) > range(mirror != nullptr ? *mirror : Excess{}))
      mirror = &other;
  }
  if (mirror != nullptr && range(*mirror) >= range(excess) / 2)
    return is_the_work(report, excess, *mirror);
  // Nobody waits, so that rank must end later.
  const Excess run = excess_of(report, kRoot, report.tree[kRoot].rank_time);
  return run.spread.max_rank == excess.spread.max_rank && run.seconds() >= excess.seconds() / 2;
}

/// Where MPI was measured there is no doubt what is waiting: the late rank is the one that spends
/// the least time in it. Adds none if what it does longer explains too little of the waiting.
void add_causes_of_waiting(Finding& finding, const ProgramReport& report, Savings& savings) {
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  const RankProfile& late = *std::min_element(
      ranks.begin(), ranks.end(),
      [](const auto& a, const auto& b) { return time_in_messages(a) < time_in_messages(b); });
  const Account& account = report.account();
  const double waiting = account[Part::mpi_wait].value;
  const double lost = beyond_its_core(
      report, late.rank,
      std::min(waiting + account[Part::mpi_transfer].value - time_in_messages(late), waiting));
  const auto [causes, sum] = causes_on(report, late.rank, lost, everywhere(report));
  if (!matters(report, std::min(sum, lost), kLeastImbalance)) return;

  const auto wait_in = [&](NodeId id) { return report.paths[id].account[Part::mpi_wait].value; };
  const std::vector<CallPlace> calls = report.places_of_calls(report.mpi_calls);
  const CallPlace& wait = *std::max_element(
      calls.begin(), calls.end(),
      [](const auto& a, const auto& b) { return a.mpi_wait.value < b.mpi_wait.value; });
  for (const NodeId id : report.mpi_calls)
    savings.take(id, wait_in(id) * std::min(sum, lost) / waiting);
  const auto count = static_cast<double>(ranks.size());
  for (const Excess& cause : causes) {
    const Node& node = report.tree[cause.node];
    const std::string name = is_kernel(node.kind) && node.unlabelled
                                 ? report.name_of(cause.node)
                                 : report.path_of(cause.node, "/");
    finding.add({cause.node, cause.seconds() * std::min(lost / sum, 1.0)},
                "Ranks wait {} in {}{} {}, because rank {} spends {} more than the others {}",
                time_text(wait.mpi_wait.value), report.tree[wait.node].name,
                wait.sources.empty() ? "" : formatted(" ({})", brief_text(wait.sources)),
                within(report, report.tree[wait.node].parent), late.rank,
                time_text(cause.seconds() * count / (count - 1)),
                cause.node == kRoot ? "at the top level" : "in " + named(name));
    finding.places.back().other_node = wait.node;
  }
}

}  // namespace

Finding imbalance(const ProgramReport& report, Savings& savings) {
  Finding finding{
      "Imbalance between ranks",
      "Spread that work more evenly; if it is even already, check that rank's node and binding."};
  if (report.profile.knows(key::kMpiCalls) && !report.mpi_calls.empty())
    add_causes_of_waiting(finding, report, savings);
  if (!finding.places.empty()) return finding;
  Spread totals;
  for (const RankProfile& rank : report.profile.ranks)
    totals.merge(
        Spread::of(report.has_device_times() ? rank.device_time : rank.kernel_time, rank.rank));
  const double stake =
      beyond_its_core(report, totals.max_rank, excess_of(report, kRoot, totals).seconds());
  int late_rank = -1;
  if (matters(report, stake, kLeastImbalance)) {
    late_rank = totals.max_rank;
    const auto [causes, sum] = causes_on(report, totals.max_rank, stake, in_kernels(report));
    for (const Excess& cause : causes)
      add_excess(finding, report, cause, cause.seconds() * std::min(stake / sum, 1.0));
  }
  const std::vector<Excess> regions = on_the_host(report);

  for (const Excess& region : regions) {
    if (!matters(report, region.seconds(), kLeastImbalance)) continue;
    const double seconds = beyond_its_core(report, region.spread.max_rank, region.seconds());
    if (!matters(report, seconds, kLeastImbalance) ||
        (late_rank >= 0 && region.spread.max_rank != late_rank))
      continue;
    const Amount& margin = report.paths[region.node].self_margin;
    if (!margin.is_known() || 2 * margin.value > seconds || !is_host_work(report, region, regions))
      continue;
    late_rank = region.spread.max_rank;
    add_excess(finding, report, region, seconds);
  }
  return finding;
}

Finding uneven_ranks(const ProgramReport& report) {
  Finding finding{"Ranks differ",
                  "That may be work, or waiting for another rank; the profile cannot tell what "
                  "evening it out would save."};
  for (const Excess& excess : everywhere(report)) {
    const double beyond_load = excess.seconds() - report.contention.seconds;
    if (matters(report, beyond_load, 0.1) &&
        matters(report, beyond_its_core(report, excess.spread.max_rank, beyond_load), 0.1))
      add_excess(finding, report, excess, 0);
  }
  return finding;
}

}  // namespace kp
