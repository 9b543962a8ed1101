#include "studies/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "studies/side.hpp"
#include "studies/verdict.hpp"

namespace kp {
namespace {

using What = Change::What;

constexpr double kTinySeconds = 0.005;
constexpr double kTinyShare = 0.01;
constexpr double kTinyBytes = 1U << 20U;
constexpr double kBusyShare = 0.05;

/// Those that Kokkos makes for its own ends follow from the kernels and copies that are listed.
bool is_internal_fence(const CallTree& tree, NodeId id) {
  const Node& node = tree[id];
  return node.kind == Kind::fence &&
         (contains(kKernels | kCopies, tree[node.parent].kind) || is_kokkoss_own_fence(node.name));
}

class Changes {
 public:
  Changes(const std::vector<Program>& before, const std::vector<Program>& after, double tolerance)
      : before_(side_of(before, joint_)), after_(side_of(after, joint_)), tolerance_(tolerance) {
    before_.nodes.resize(joint_.size());
    tiny_ = std::max(kTinySeconds, kTinyShare * run_time());
    find_steady_changes();
  }

  std::vector<Total> totals() const {
    const auto total = [](const char* key, const char* name, const Readings& old,
                          const Readings& now, Basis old_basis, Basis basis) {
      return Total{key,
                   name,
                   {old.median(), old_basis},
                   {now.median(), basis},
                   old.most() - old.least(),
                   now.most() - now.least()};
    };
    std::vector<Total> all{
        total("run", "whole run", before_.nodes[kRoot].time, after_.nodes[kRoot].time, {}, {})};
    for (const auto& [part, key, heading, phrase] : kParts) {
      if (before_.account[part].most() > 0 || after_.account[part].most() > 0)
        all.push_back(total(key, phrase, before_.account[part], after_.account[part],
                            before_.basis[part], after_.basis[part]));
    }
    return all;
  }

  std::vector<PathPair> paths() const {
    std::vector<PathPair> all;
    all.reserve(joint_.size());
    const auto times_of = [](const NodeReadings& it) {
      return PathPair::Times{!it.calls.empty(),
                             it.time.median(),
                             it.device_time.median(),
                             it.basis,
                             it.device_basis,
                             it.time.most() - it.time.least(),
                             it.device_time.most() - it.device_time.least()};
    };
    for (NodeId id = kRoot; id < joint_.size(); ++id) {
      const Node& node = joint_[id];
      all.push_back({node.parent, node.kind,
                     is_kernel(node.kind) ? functor_name(node.name) : node.name,
                     times_of(before_.nodes[id]), times_of(after_.nodes[id])});
    }
    for (NodeId id = joint_.size(); --id > kRoot;) {
      for (const auto side : {&PathPair::before, &PathPair::after}) {
        PathPair::Times& outer = all[all[id].parent].*side;
        outer.device += (all[id].*side).device;
        if ((all[id].*side).device_basis != Basis::measured)
          outer.device_basis = std::max(outer.device_basis, Basis::estimated);
      }
    }
    return all;
  }

  /// The share of the busier side's typical run for which it had no core.
  double displaced_share() const {
    return std::max(before_.displaced_share.median(), after_.displaced_share.median());
  }
  bool was_busy() const { return displaced_share() > kBusyShare; }

  /// Adds to `notes` what could not be compared.
  std::vector<Change> list(std::vector<std::string>& notes) {
    for (NodeId id = kRoot; id < joint_.size(); ++id) {
      if (!is_internal_fence(joint_, id)) compare_node(id);
    }
    if (!has_one_clock()) {
      notes.emplace_back(
          "Only the whole run's time is judged, since some runs timed kernels' launches, and "
          "others their work.");
    }
    compare_peaks(notes);
    compare_measures(notes);
    std::stable_sort(changes_.begin(), changes_.end(), [](const Change& a, const Change& b) {
      return std::tuple(b.judgement.verdict, a.what, a.name,
                        -std::abs(a.after.value - a.before.value)) <
             std::tuple(a.judgement.verdict, b.what, b.name,
                        -std::abs(b.after.value - b.before.value));
    });
    return std::move(changes_);
  }

 private:
  double run_time() const { return before_.nodes[kRoot].time.median(); }

  /// Otherwise the same wait for a device is in other paths on each side.
  bool has_one_clock() const {
    return !(before_.has_launch_times || after_.has_launch_times) ||
           !(before_.has_work_times || after_.has_work_times);
  }

  // A kernel's change is steady as far as its calls and its fastest call bear it out; a region's is
  // that of its parts.
  void find_steady_changes() {
    steady_.resize(joint_.size());
    for (NodeId id = joint_.size(); id-- > 0;) {
      const NodeReadings& old = before_.nodes[id];
      const NodeReadings& now = after_.nodes[id];
      const double change = now.time.least() - old.time.least();
      const double old_floor = old.calls.median() * old.fastest_call.least();
      if (contains(kRegions | bit(Kind::root), joint_[id].kind) || old_floor == 0) {
        steady_[id] += now.self.least() - old.self.least();
      } else {
        const double growth = now.calls.median() * now.fastest_call.least() / old_floor - 1;
        steady_[id] =
            std::clamp(growth * old.time.least(), std::min(change, 0.0), std::max(change, 0.0));
      }
      if (id != kRoot) steady_[joint_[id].parent] += steady_[id];
    }
  }

  /// For what a busy machine does not change: counts and sizes.
  bool differs(const Readings& old, const Readings& now, double tiny) const {
    const double change = std::abs(now.median() - old.median());
    return change > tolerance_ * std::abs(old.median()) && change >= tiny &&
           change > old.median() - old.least() + now.median() - now.least();
  }

  void add_size(What what, const char* name, const std::string& place, const Readings& old,
                const Readings& now) {
    if (!differs(old, now, kTinyBytes)) return;
    changes_.push_back({what,
                        name,
                        Unit::bytes,
                        place,
                        {old.median()},
                        {now.median()},
                        {now.median() > old.median() ? Ruling::regression : Ruling::improvement}});
  }

  std::string place_of(NodeId id) const {
    return id == kRoot ? "(whole run)" : joined(joint_.path_to(id), " / ");
  }

  void add_time(What what, const char* name, NodeId id, Basis basis, const TimeEvidence& evidence) {
    const Judgement judgement = judge_time(evidence, tolerance_);
    if (basis == Basis::unknown || judgement.verdict == Ruling::none) return;
    changes_.push_back({what,
                        name,
                        Unit::time,
                        place_of(id),
                        {evidence.before.median(), basis},
                        {evidence.after.median(), basis},
                        judgement,
                        id});
  }

  void compare_node(NodeId id) {
    const NodeReadings& old = before_.nodes[id];
    const NodeReadings& now = after_.nodes[id];
    if (joint_[id].copy && joint_[id].copy->type == CopyType::transfer)
      add_size(What::bytes_copied, "bytes copied", place_of(id), old.bytes, now.bytes);
    if (const bool is_new = old.calls.empty(); is_new || now.calls.empty()) {
      const bool is_outermost = !(is_new ? before_ : after_).nodes[joint_[id].parent].calls.empty();
      if (!is_outermost) return;
      return changes_.push_back({is_new ? What::added : What::removed,
                                 is_new ? "new" : "gone",
                                 Unit::time,
                                 place_of(id),
                                 {old.time.median(), old.basis},
                                 {now.time.median(), now.basis}});
    }
    // Repeated runs show the error of sampling in their spread.
    const auto least_change = [&](const Readings& a, const Readings& b) {
      return a.size() > 1 && b.size() > 1 ? tiny_
                                          : std::max(tiny_, std::hypot(a.least(), b.least()));
    };
    if (has_one_clock() || id == kRoot) {
      add_time(What::time, "time", id, std::max(old.basis, now.basis),
               {old.time, now.time, before_.displaced, after_.displaced, was_busy(), run_time(),
                least_change(old.margin, now.margin),
                has_one_clock() ? std::optional(steady_[id]) : std::nullopt});
    }
    if (old.device_time.least() > 0) {
      add_time(What::device_time, "device time", id, std::max(old.device_basis, now.device_basis),
               {old.device_time,
                now.device_time,
                {},
                {},
                false,
                run_time(),
                least_change(old.device_margin, now.device_margin),
                std::nullopt});
    }
    if (differs(old.calls, now.calls, 0))
      changes_.push_back({What::calls,
                          "calls",
                          Unit::count,
                          place_of(id),
                          {old.calls.median()},
                          {now.calls.median()},
                          {},
                          id});
  }

  void compare_peaks(std::vector<std::string>& notes) {
    if (!before_.has_all_allocations || !after_.has_all_allocations) {
      notes.emplace_back(
          "The peaks of memory were not compared, since a side missed allocations or frees.");
      return;
    }
    for (const auto& [space, peak] : after_.peaks) before_.peaks[space];
    for (const auto& [space, peak] : before_.peaks)
      add_size(What::peak_memory, "peak memory", space, peak, after_.peaks[space]);
  }

  void compare_measures(std::vector<std::string>& notes) {
    for (const auto& [key, it] : after_.measures) before_.measures[key];
    std::vector<std::string> unmatched;
    for (auto& [key, old] : before_.measures) {
      MeasureReadings& now = after_.measures[key];
      if (old.runs == 0 || now.runs == 0 || std::max(old.basis, now.basis) == Basis::unknown) {
        unmatched.push_back(key);
        continue;
      }
      if (!old.measure.has_unit_of(now.measure)) {
        notes.push_back(formatted("Not compared, since the sides differ in its unit: {}.", key));
        continue;
      }
      double largest = 0;
      for (const auto& [id, values] : now.by_node) old.by_node[id];
      for (const auto& [id, values] : old.by_node)
        largest = std::max(largest, std::abs(values.median()));
      for (const auto& [id, values] : old.by_node) compare_measure(id, old, now, largest);
    }
    if (!unmatched.empty())
      notes.push_back(
          formatted("Not compared, since only one side has them: {}.", joined(unmatched, ", ")));
  }

  void compare_measure(NodeId id, MeasureReadings& before, MeasureReadings& after, double largest) {
    const Measure& measure = after.measure;
    Readings& old = before.by_node[id];
    Readings& now = after.by_node[id];
    if (before_.nodes[id].calls.empty() || after_.nodes[id].calls.empty()) return;
    if (measure.scope == Scope::self && measure.combine == Combine::sum) {
      while (old.size() < before.runs) old.add(0);
      while (now.size() < after.runs) now.add(0);
    }
    if (old.empty() || now.empty() || old.median() == now.median()) return;
    const double tiny = std::max(kTinyShare * largest, measure.unit == Unit::time ? tiny_ : 0);
    Judgement judgement;
    if (measure.judge == Judge::noisy) {
      judgement = judge_time({old, now, {}, {}, false, largest, tiny, 0.0}, tolerance_);
      if (judgement.verdict == Ruling::none) return;
    } else if (measure.judge == Judge::exact) {
      if (differs(old, now, 0))
        judgement.verdict = now.median() > old.median() ? Ruling::regression : Ruling::improvement;
    } else if (!differs(old, now, tiny) && !is_a_setting(measure, id)) {
      return;
    }

    changes_.push_back({What::measure,
                        measure.heading,
                        measure.unit,
                        place_of(id),
                        {old.median(), before.basis},
                        {now.median(), after.basis},
                        judgement,
                        id,
                        measure.key});
  }

  /// Such as a kernel's registers: the least change is news.
  static bool is_a_setting(const Measure& measure, NodeId id) {
    return measure.scope == Scope::property && measure.combine != Combine::mean && id != kRoot;
  }

  CallTree joint_;
  Side before_;
  Side after_;
  double tolerance_;
  double tiny_ = 0;
  std::vector<double> steady_;
  std::vector<Change> changes_;
};

}  // namespace

std::optional<double> growth_of(const Amount& before, const Amount& after) {
  if (!before.is_known() || !after.is_known() || before.value == 0) return std::nullopt;
  return after.value / before.value - 1;
}

Comparison compare(const std::vector<Program>& before, const std::vector<Program>& after,
                   double tolerance) {
  Changes changes(before, after, tolerance);
  Comparison comparison{
      joined(after.back().command, " "), before.size(),    after.size(), tolerance,
      other_differences(before, after),  changes.totals(), {},           changes.paths()};
  comparison.changes = changes.list(comparison.notes);
  if (changes.was_busy()) {
    comparison.notes.push_back(
        formatted("The machine was busy: other programs had the cores for {} of a run.",
                  percent_text(changes.displaced_share())));
  }
  fold_chains(comparison);
  reach_verdict(comparison);
  return comparison;
}

}  // namespace kp
