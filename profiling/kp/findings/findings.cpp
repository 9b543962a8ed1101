#include "findings/findings.hpp"

#include <algorithm>

#include "figures/ranking.hpp"
#include "findings/rules.hpp"
#include "render/names.hpp"
#include "runtime/base/clock.hpp"

namespace kp {
namespace {

constexpr double kMiB = 1U << 20U;

struct TimeRule {
  Finding (*apply)(const ProgramReport&, Savings&);
  double least_share;
  bool is_worth_a_remark;  ///< Even where it saves less.
};

// The more particular causes come first, and so get the seconds that several could claim.
constexpr std::array<TimeRule, 17> kTimeRules{{{page_ping_pong, 0.03, false},
                                               {allocation_in_loops, 0.01, true},
                                               {repeated_copies, 0.05, false},
                                               {fences, 0.05, false},
                                               {crowded_cores, 0.05, false},
                                               {short_kernels, 0.03, false},
                                               {uneven_threads, 0.05, false},
                                               {unused_cores, 0.1, false},
                                               {tiny_messages, 0.03, false},
                                               {polling, 0.05, false},
                                               {slow_steps, 0.02, false},
                                               {drift, 0.05, false},
                                               {few_blocks, 0.1, false},
                                               {spills, 0.1, false},
                                               {low_occupancy, 0.1, false},
                                               {host_set_up, 0.1, false},
                                               {outside_kokkos, 0.1, false}}};

/// `whole` is the run that the stake is a share of.
Finding summed(Finding finding, const ProgramReport& report, double whole) {
  std::vector<Place>& places = finding.places;
  if (places.empty()) return finding;
  sort_largest_first(places, [](const Place& it) { return std::pair(it.seconds, it.bytes); });
  for (const Place& place : places) {
    finding.seconds += place.seconds;
    finding.bytes += place.bytes;
    finding.is_estimate =
        finding.is_estimate || (place.seconds > 0 && (report.paths[place.node].self.is_estimate() ||
                                                      report.profile.gpu.has_gaps()));
  }
  finding.share = std::min(ratio(finding.seconds, whole), 1.0);
  finding.evidence = places[0].evidence;
  finding.source = brief_text(places[0].sources(report));
  if (places.size() > 1) append(finding.evidence, "; {} more like it", places.size() - 1);
  if (places.size() > 1 && finding.seconds > 0)
    append(finding.evidence, ", with {} of the stake",
           time_text(std::max(finding.seconds - places[0].seconds, 0.0)));
  finding.evidence += '.';
  if (finding.seconds > 0) {
    finding.stake = formatted("{}{}{}, {} of the run", finding.is_upper_bound ? "at most " : "",
                              finding.is_estimate ? "~" : "", time_text(finding.seconds),
                              percent_text(finding.share));
  } else if (finding.bytes > 0) {
    finding.stake = bytes_text(finding.bytes);
  }
  return finding;
}

bool saves(const Finding& finding, double least_share) {
  return finding.share >= least_share && finding.seconds >= kLeastSeconds;
}

/// A leak ranks by its share of the peak memory; but a small program's whole memory is little.
double importance(const Finding& finding, const ProgramReport& report) {
  if (finding.seconds > 0) return finding.share;
  double peaks = 0;
  for (const SpaceProfile& space : report.profile.spaces)
    peaks += report.per_rank(space.rank_peak.sum);
  return finding.bytes / std::max(peaks, 1024 * kMiB);
}

}  // namespace

std::string named(std::string_view name) { return '"' + shortened(name, 48) + '"'; }

std::string mention(const ProgramReport& report, NodeId id) {
  const std::optional<CopyRoute>& copy = report.tree[id].copy;
  if (!copy) return named(report.name_of(id));
  return (copy->type == CopyType::fill ? "the filling of " : "the copy to ") +
         named(copy->to_label);
}

std::string views_named(const ViewGroup& views) {
  return has_label(views) ? named(views.label) : "A block with no label";
}

std::string within(const ProgramReport& report, NodeId id) {
  return id == kRoot ? "at the top level" : "in " + mention(report, id);
}

Findings findings_in(const ProgramReport& report) {
  Findings all;
  const auto remark = [&](Finding finding) {
    for (Place& place : finding.places) place.seconds = 0;
    if (!finding.places.empty()) all.remarks.push_back(summed(std::move(finding), report, 0));
  };
  Savings savings(report);
  Savings after_waits = savings;
  if (Finding found =
          summed(imbalance(report, after_waits), report, report.tree[kRoot].rank_time.max);
      saves(found, 0.05)) {
    all.findings.push_back(std::move(found));
    savings = std::move(after_waits);
  } else {
    remark(uneven_ranks(report));
  }
  // Reading counters can take longer than the program does.
  const double own_time =
      report.whole_time -
      (report.profile.gpu.counters.empty() ? 0 : report.account()[Part::tools].value);
  for (const TimeRule& rule : kTimeRules) {
    Savings after = savings;
    const Finding found = rule.apply(report, after);
    if (Finding whole = summed(found, report, own_time); saves(whole, rule.least_share)) {
      all.findings.push_back(std::move(whole));
      savings = std::move(after);
    } else if (rule.is_worth_a_remark) {
      remark(found);
    }
  }
  if (Finding found = summed(growing_memory(report), report, 0); found.bytes >= kMiB)
    all.findings.push_back(std::move(found));
  if (Finding found = summed(leaks(report), report, 0); !found.places.empty())
    (found.bytes >= kMiB ? all.findings : all.remarks).push_back(std::move(found));
  remark(unlabelled_kernels(report));

  sort_largest_first(all.findings, [&](const Finding& it) { return importance(it, report); });
  return all;
}

}  // namespace kp
