#include "findings/findings.hpp"

#include <algorithm>
#include <set>

#include "figures/ranking.hpp"
#include "findings/rules.hpp"
#include "render/names.hpp"
#include "runtime/base/clock.hpp"

namespace kp {
namespace {

constexpr double kMiB = 1U << 20U;

/// The runs that a rule is for. Of others, it is not said that it could not judge.
enum class Runs : std::uint8_t { all, on_cpus, on_gpus, of_ranks };

/// What time without a core does to a rule.
enum class Load : std::uint8_t {
  may_explain,   ///< All of it may have fallen on the finding's places.
  is_no_matter,  ///< The rule tells load apart by itself, or rests on another clock.
  forbids,       ///< The cure needs idle cores.
};

struct Rule {
  const char* id;
  Runs runs;
  std::array<const char*, 3> needs;  ///< Keys of the profile's coverage.
  // These are for the rules that save time.
  Finding (*apply)(const ProgramReport&, Savings&) = nullptr;
  double least_share = 0;
  Load load = Load::may_explain;
  bool is_worth_a_remark = false;  ///< Even where it saves less.
};

constexpr std::array<const char*, 3> kForInstructions{key::kCpuSamples, key::kInstructions};

// The more particular causes come first, and so get the seconds that several could claim.
constexpr std::array<Rule, 23> kTimeRules{{
    {"page-ping-pong",
     Runs::on_gpus,
     {key::kGpuResources},
     page_ping_pong,
     0.03,
     Load::is_no_matter},
    {"allocation-in-loop",
     Runs::all,
     {key::kAllocations},
     allocation_in_loops,
     0.05,
     Load::may_explain,
     true},
    {"small-copies", Runs::all, {key::kCopies}, small_copies, 0.05},
    {"repeated-copy", Runs::all, {key::kCopies}, repeated_copies, 0.05},
    {"fences", Runs::all, {key::kFences, key::kKernelTime}, fences, 0.05},
    {"short-kernels", Runs::all, {key::kKernels, key::kKernelTime}, short_kernels, 0.05},
    {"atomics", Runs::on_cpus, kForInstructions, atomics, 0.1, Load::is_no_matter},
    {"reference-counts", Runs::on_cpus, kForInstructions, reference_counts, 0.1,
     Load::is_no_matter},
    {"small-tiles", Runs::on_cpus, kForInstructions, small_tiles, 0.1, Load::is_no_matter},
    {"small-teams", Runs::on_cpus, kForInstructions, small_teams, 0.1},
    {"uneven-threads", Runs::on_cpus, {key::kCpuSamples}, uneven_threads, 0.05},
    {"scalar-loop",
     Runs::on_cpus,
     {key::kCpuSamples, key::kInstructions, key::kMachineLimits},
     scalar_loops,
     0.1,
     Load::is_no_matter},
    {"unused-cores", Runs::on_cpus, {key::kCpuSamples}, unused_cores, 0.1, Load::forbids},
    {"tiny-messages", Runs::of_ranks, {key::kMpiCalls}, tiny_messages, 0.03},
    {"polling", Runs::of_ranks, {key::kMpiCalls, key::kWholeRun}, polling, 0.05},
    {"io", Runs::all, {key::kIo}, input_and_output, 0.1},
    {"slow-steps", Runs::all, {key::kSeries}, slow_steps, 0.02, Load::is_no_matter},
    {"drift", Runs::all, {key::kSeries}, drift, 0.05, Load::is_no_matter},
    {"few-blocks", Runs::on_gpus, {key::kGpuResources}, few_blocks, 0.1, Load::is_no_matter},
    {"spills", Runs::on_gpus, {key::kGpuResources}, spills, 0.1, Load::is_no_matter},
    {"low-occupancy", Runs::on_gpus, {key::kGpuResources}, low_occupancy, 0.1, Load::is_no_matter},
    {"host-setup", Runs::all, {key::kWholeRun, key::kHostTime}, host_set_up, 0.1},
    {"outside-kokkos", Runs::all, {key::kWholeRun, key::kHostTime}, outside_kokkos, 0.1},
}};
constexpr Rule kUnoptimisedBuild{"unoptimised-build", Runs::all, {key::kBuild},
                                 unoptimised_build,   0.1,       Load::is_no_matter};
constexpr Rule kCrowdedCores{"crowded-cores", Runs::all, {key::kAffinity},
                             crowded_cores,   0.05,      Load::is_no_matter};
constexpr Rule kImbalance{
    "imbalance", Runs::of_ranks, {key::kWholeRun, key::kKernelTime}, imbalance, kLeastImbalance};
constexpr Rule kGrowingMemory{"growing-memory", Runs::all, {key::kFrees}};
constexpr Rule kGrowingProcess{"growing-process", Runs::all, {key::kProcessGrowth}};
constexpr Rule kReplacedView{"replaced-view", Runs::all, {key::kReplacedViews}};
constexpr Rule kLeak{"leak", Runs::all, {key::kLeaks}};

/// Notes it in `all` if not. `also_needed` may be null.
bool can_judge(const Rule& rule, const char* also_needed, const ProgramReport& report,
               Findings& all) {
  const bool applies =
      rule.runs == Runs::of_ranks
          ? report.program.rank_count > 1 || report.has_ranks()
          : rule.runs == Runs::all || (rule.runs == Runs::on_gpus) == uses_a_gpu(report.profile);
  for (const char* needed : {rule.needs[0], rule.needs[1], rule.needs[2], also_needed}) {
    if (needed == nullptr || report.profile.knows(needed)) continue;
    if (applies) all.unjudged.push_back({rule.id, report.profile.coverage_of(needed).why});
    return false;
  }
  return true;
}

/// `whole` is the run that the stake is a share of.
Finding summed(const char* id, Finding finding, const ProgramReport& report, double whole) {
  finding.id = id;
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
    finding.stake = (finding.is_upper_bound ? "at most " : "") + bytes_text(finding.bytes);
  }
  return finding;
}

/// A leak ranks by its share of the peak memory; but a small program's whole memory is little.
double importance(const Finding& finding, const ProgramReport& report) {
  if (finding.id == kUnoptimisedBuild.id) return INFINITY;  // Every other figure misleads.
  if (finding.seconds > 0) return finding.share;
  double peaks = 0;
  for (const SpaceProfile& space : report.profile.spaces)
    peaks += report.per_rank(space.rank_peak.sum);
  return finding.bytes / std::max(peaks, 1024 * kMiB);
}

/// Applies the rules, and sorts what they find into findings and remarks.
class Jury {
 public:
  explicit Jury(const ProgramReport& report) : report_(report), savings_(report) {}

  void judge_growth() {
    if (can_judge(kGrowingMemory, nullptr, report_, all))
      keep(kGrowingMemory, growing_memory(report_));
    if (can_judge(kGrowingProcess, nullptr, report_, all))
      keep(kGrowingProcess, growing_process(report_));
  }

  void judge_lifetimes() {
    if (can_judge(kReplacedView, nullptr, report_, all))
      keep(kReplacedView, unnamed_so_far(replaced_views(report_)));
    if (!can_judge(kLeak, nullptr, report_, all) || report_.memory.leaks.empty()) return;
    // Arrays that merely live until the end cost nothing, since the system takes them back.
    const Finding lost = unnamed_so_far(leaks(report_));
    const auto piles_up = [&](const Place& it) {
      return is_in_a_loop(report_, it.node) && report_.per_rank(it.views->count) >= kCallsOfALoop &&
             it.bytes >= kMiB;
    };
    std::any_of(lost.places.begin(), lost.places.end(), piles_up) ? keep(kLeak, lost)
                                                                  : remark(kLeak.id, lost);
  }

  void judge_time() {
    if (can_judge(kUnoptimisedBuild, nullptr, report_, all))
      apply(kUnoptimisedBuild, report_.whole_time);
    if (can_judge(kCrowdedCores, nullptr, report_, all)) apply(kCrowdedCores, report_.time);
    const bool have_ranks_ended = report_.has_ranks() && report_.program.flight_records.empty() &&
                                  report_.program.positions.empty();
    if (report_.is_a_lone_rank()) {
      all.unjudged.push_back({kImbalance.id, "only one rank left a profile"});
    } else if (can_judge(kImbalance, nullptr, report_, all) && have_ranks_ended &&
               !apply(kImbalance, report_.tree[kRoot].rank_time.max)) {
      remark("uneven-ranks", uneven_ranks(report_));
      remark("slow-core", slow_core(report_));
    }
    // While a GPU works the host's time costs nothing, so every stake rests on when it was idle.
    const char* for_stakes = report_.has_device_times() ? key::kDeviceIdle : nullptr;
    for (const Rule& rule : kTimeRules) {
      if (can_judge(rule, for_stakes, report_, all)) apply(rule, report_.whole_time);
    }
  }

  void remark(const char* id, Finding finding) {
    for (Place& place : finding.places) place.seconds = 0;
    if (!finding.places.empty()) all.remarks.push_back(summed(id, std::move(finding), report_, 0));
  }

  Findings all;

 private:
  void keep(const Rule& rule, Finding finding) {
    Finding sum = summed(rule.id, std::move(finding), report_, 0);
    if (sum.bytes >= kMiB) all.findings.push_back(std::move(sum));
  }

  /// One View has one cause, so it gets one finding.
  Finding unnamed_so_far(Finding finding) const {
    std::set<std::pair<NodeId, std::string>> known;
    for (const Finding& earlier : all.findings) {
      for (const Place& it : earlier.places) {
        if (it.views != nullptr) known.emplace(it.node, without_numbers(it.views->label));
      }
    }
    const auto is_named = [&](const Place& it) {
      return it.views != nullptr && known.count({it.node, without_numbers(it.views->label)}) != 0;
    };
    finding.places.erase(std::remove_if(finding.places.begin(), finding.places.end(), is_named),
                         finding.places.end());
    return finding;
  }

  /// Returns whether it made a finding. If not, its seconds are left to later rules.
  bool apply(const Rule& rule, double whole) {
    Savings after = savings_;
    const Finding found = unnamed_so_far(rule.apply(report_, after));
    Finding sum = summed(rule.id, found, report_, whole);
    const double least = std::max(rule.least_share * whole, kLeastSeconds);
    if (sum.seconds < least) {
      if (rule.is_worth_a_remark) remark(rule.id, found);
      return false;
    }
    const Contention& cores = report_.contention;
    if (rule.load == Load::forbids
            ? cores.matters()
            : rule.load == Load::may_explain && sum.seconds - cores.seconds < least) {
      all.unjudged.push_back({rule.id, "the time without a core could explain it"});
      return false;
    }
    all.findings.push_back(std::move(sum));
    savings_ = std::move(after);
    return true;
  }

  const ProgramReport& report_;
  Savings savings_;
};

}  // namespace

std::string named(std::string_view name) { return '"' + shortened(name, 48) + '"'; }

std::string mention(const ProgramReport& report, NodeId id) {
  const CopyRoute* copy = report.tree[id].copy.get();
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

bool is_in_a_loop(const ProgramReport& report, NodeId id) {
  while (id != kRoot && report.paths[id].calls < kCallsOfALoop) id = report.tree[id].parent;
  return id != kRoot;
}

std::vector<NodeId> Finding::first_nodes() const {
  constexpr std::size_t kMost = 8;
  std::vector<NodeId> nodes;
  for (const Place& place : places) {
    for (const NodeId node : {place.node, place.other_node.value_or(place.node)}) {
      if (nodes.size() < kMost && std::count(nodes.begin(), nodes.end(), node) == 0)
        nodes.push_back(node);
    }
  }
  return nodes;
}

Findings findings_in(const ProgramReport& report) {
  Jury jury(report);
  jury.judge_growth();
  jury.judge_time();
  jury.judge_lifetimes();
  jury.remark("unlabelled-kernels", unlabelled_kernels(report));
  sort_largest_first(jury.all.findings, [&](const Finding& it) { return importance(it, report); });
  return std::move(jury.all);
}

}  // namespace kp
