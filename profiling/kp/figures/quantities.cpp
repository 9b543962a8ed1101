#include "figures/quantities.hpp"

#include <algorithm>
#include <set>

#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

/// The whole run, all paths of one label, or one path.
struct Subject {
  const Figures* figures;
  std::vector<bool> holds;  ///< For each node, whether it is of the subject or below it.

  bool is_run() const { return holds[kRoot]; }
};

template <class IsTop>
Subject subject_of(const CallTree& tree, const Figures& figures, IsTop is_top) {
  Subject subject{&figures, std::vector<bool>(tree.size())};
  for (NodeId id = 1; id < tree.size(); ++id)
    subject.holds[id] = subject.holds[tree[id].parent] || is_top(id);
  return subject;
}

/// Names may hold a `/` themselves, so `path` is not split.
std::optional<NodeId> node_at(const ProgramReport& report, std::string_view path) {
  std::map<NodeId, std::string_view> rests{{kRoot, path}};
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    const auto above = rests.find(report.tree[id].parent);
    if (above == rests.end()) continue;
    const std::string name = report.name_of(id);
    if (!starts_with(above->second, name)) continue;
    const std::string_view rest = trimmed(above->second.substr(name.size()));
    if (rest.empty()) return id;
    if (rest.front() == '/') rests[id] = trimmed(rest.substr(1));
  }
  return std::nullopt;
}

std::optional<Subject> subject_named(const ProgramReport& report, std::string_view name) {
  const CallTree& tree = report.tree;
  for (const std::vector<Label>* labels : {&report.regions, &report.kernels}) {
    for (const Label& label : *labels) {
      if (trimmed(label.name) != name && label.shown_name != name) continue;
      return subject_of(tree, label, [&](NodeId id) {
        return tree[id].kind == label.kind && tree[id].name == label.name;
      });
    }
  }
  const std::optional<NodeId> top = node_at(report, name);
  if (!top) return std::nullopt;
  return subject_of(tree, report.paths[*top], [&](NodeId id) { return id == *top; });
}

void make_unknown(Quantity& it, std::string why) {
  if (!it.value.is_known() && !it.why.empty()) return;
  it.value = kUnknown;
  it.why = std::move(why);
}

void make_bound(Quantity& it, Quantity::Bound bound, std::string why) {
  if (!it.value.is_known() || it.bound == bound) return;
  if (it.bound != Quantity::Bound::exact) return make_unknown(it, std::move(why));
  it.bound = bound;
  it.why = std::move(why);
}

std::vector<Quantity> finished(const ProgramReport& report, std::vector<Quantity> all) {
  const std::string incomplete = why_incomplete(report.program);
  for (Quantity& it : all) {
    if (!incomplete.empty()) make_bound(it, Quantity::Bound::lower, incomplete);
    sort_largest_first(it.shares, [](const Quantity::Share& share) { return share.value; });
  }
  return all;
}

class Quantities {
 public:
  Quantities(const ProgramReport& report, const Subject& subject)
      : report_(report), profile_(report.profile), tree_(report.tree), subject_(subject) {}

  std::vector<Quantity> all() && {
    add_time();
    add_slowest_rank();
    add_work("kernel_time", kKernels, key::kKernels);
    add_work("copy_time", kCopies, key::kCopies);
    add_device_time();
    for (const PartName& name : kParts) {
      if (name.part != Part::kernels && name.part != Part::copies) add_part(name);
    }
    add_peaks();
    add_counts(Counted::kernels, nullptr);
    add_counts(Counted::fences, nullptr);
    add_counts(Counted::copies, "copied_bytes");
    add_counts(Counted::allocations, "allocated_bytes");
    add_counts(Counted::messages, "sent_bytes");
    add_leaks();
    for (const auto& entry : profile_.measures) add_measure(entry.second);
    return finished(report_, std::move(all_));
  }

 private:
  using Bound = Quantity::Bound;

  /// A declared measurement may have the name of one of ours.
  Quantity& add(std::string key, Unit unit, const Amount& value = {}) {
    while (std::any_of(all_.begin(), all_.end(), [&](const Quantity& it) { return it.key == key; }))
      key += '_';
    return all_.emplace_back(Quantity{std::move(key), unit, value});
  }

  /// Where a count's coverage is an estimate, some events were missed.
  void require(Quantity& it, const std::string& events) const {
    const Coverage seen = profile_.coverage_of(events);
    if (!seen.is_known()) make_unknown(it, seen.why);
    if (!seen.is_exact()) make_bound(it, Bound::lower, seen.why);
  }

  void require_known(Quantity& it, const std::string& key) const {
    if (!profile_.knows(key)) make_unknown(it, profile_.coverage_of(key).why);
  }

  template <class ValueOf>
  void share_out(Quantity& it, ValueOf value_of) const {
    for (NodeId id = kRoot; id < tree_.size(); ++id) {
      const double value = subject_.holds[id] ? value_of(id) : 0;
      if (value > 0) it.shares.push_back({{id}, value});
    }
  }

  /// For a figure that includes a path's children: each path is blamed for what is its own.
  template <class ValueOf>
  void share_out_own(Quantity& it, ValueOf value_of) const {
    std::vector<double> below(tree_.size());
    for (NodeId id = 1; id < tree_.size(); ++id) below[tree_[id].parent] += value_of(id);
    constexpr double kRounding = 1 + 1e-9;
    share_out(it, [&](NodeId id) {
      return value_of(id) > below[id] * kRounding ? value_of(id) - below[id] : 0;
    });
  }

  /// For each node, whether one of `kinds` within the subject holds it.
  std::vector<bool> within(KindSet kinds) const {
    std::vector<bool> is_within(tree_.size());
    for (NodeId id = 1; id < tree_.size(); ++id) {
      const NodeId parent = tree_[id].parent;
      is_within[id] =
          is_within[parent] || (subject_.holds[parent] && contains(kinds, tree_[parent].kind));
    }
    return is_within;
  }

  void add_time() {
    const Figures& figures = *subject_.figures;
    Quantity& it = add("time", Unit::time, subject_.is_run() ? figures.time : time_of(figures));
    if (!it.value.is_known()) it.why = "none of its calls was timed";
    const std::vector<bool> is_within_work = within(kKernels | kCopies);
    share_out(it, [&](NodeId id) {
      const Node& node = tree_[id];
      if (is_within_work[id]) return 0.0;
      if (contains(kKernels | kCopies, node.kind)) {
        if (is_on_device(node) && !subject_.is_run()) require_known(it, key::kKernelTime);
        return report_.paths[id].work.value;
      }
      // The kernels that a fence waits for are to blame, if their own times are known.
      const bool is_a_wait = node.kind == Kind::fence && is_on_device(node);
      return is_a_wait && report_.has_device_times() ? 0.0 : report_.paths[id].self.value;
    });
    Quantity& calls = add("calls", Unit::count, {figures.calls});
    if (subject_.is_run()) make_unknown(calls, "it needs a region or kernel, as in calls@NAME=10");
  }

  void add_slowest_rank() {
    Quantity& it = add("max_rank_time", Unit::time);
    std::set<int> slowest;
    share_out(it, [&](NodeId id) {
      if (id != kRoot && subject_.holds[tree_[id].parent]) return 0.0;
      const Amount& most = report_.paths[id].most_on_a_rank;
      it.value = {it.value.value + most.value, std::max(it.value.basis, most.basis)};
      slowest.insert(tree_[id].rank_time.max_rank);
      return most.value;
    });
    if (!it.value.is_known()) it.why = "none of its calls was timed";
    if (slowest.size() > 1)
      make_bound(it, Bound::upper, "its paths are slowest on different ranks");
    if (report_.has_ranks())
      it.where = slowest.size() > 1 ? "on any rank" : formatted("on rank {}", *slowest.begin());
  }

  /// By the clock that did the work, since the account has only the launches of a GPU's kernels.
  void add_work(const char* name, KindSet kinds, const char* events) {
    Quantity& it = add(name, Unit::time);
    const std::vector<bool> is_nested = within(kinds);
    share_out(it, [&](NodeId id) {
      if (!contains(kinds, tree_[id].kind) || is_nested[id]) return 0.0;
      const Amount& work = report_.paths[id].work;
      it.value.value += work.value;
      if (work.is_estimate()) it.value.basis = Basis::estimated;
      return work.value;
    });
    require_known(it, key::kKernelTime);
    require(it, events);
  }

  void add_device_time() {
    Quantity& it = add(key::kDeviceTime, Unit::time, subject_.figures->device_time);
    share_out(it, [&](NodeId id) { return report_.paths[id].device_self; });
    require_known(it, key::kDeviceTime);
    if (!it.value.is_known()) make_unknown(it, "none of its work on the GPU was timed");
  }

  void add_part(const PartName& name) {
    Quantity& it = add(name.key, Unit::time, subject_.figures->account[name.part]);
    it.why = report_.unmeasured[name.part];
    share_out_own(it, [&](NodeId id) { return report_.paths[id].account[name.part].value; });
    if (name.part == Part::io) require(it, key::kIo);
  }

  void add_peak(std::string name, const SpaceProfile& space) {
    Quantity& it = add(std::move(name), Unit::bytes, {static_cast<double>(space.peak.bytes)});
    for (const ViewGroup& views : space.peak.views)
      it.shares.push_back({{views.node, &space, &views}, static_cast<double>(views.bytes)});
    if (!space.name.empty()) it.where = "in " + space.name;
    if (report_.has_ranks()) append(it.where, " on rank {}", space.rank_peak.max_rank);
    require(it, key::kAllocations);
    if (!profile_.knows(key::kFrees))
      make_bound(it, Bound::upper, profile_.coverage_of(key::kFrees).why);
    if (!subject_.holds[space.peak.node])
      make_bound(it, Bound::upper, "only the run's peak is recorded, and that came elsewhere");
  }

  void add_peaks() {
    static const SpaceProfile kNoSpace;
    const SpaceProfile* fullest = &kNoSpace;
    for (const SpaceProfile& space : profile_.spaces) {
      if (space.peak.bytes > fullest->peak.bytes) fullest = &space;
    }
    add_peak("memory", *fullest);
    for (const SpaceProfile& space : profile_.spaces)
      add_peak(lower_case(space.name) + "_memory", space);

    Quantity& process = add("process_memory", Unit::bytes, {report_.memory.process_peak});
    for (const RankProfile& rank : profile_.ranks) {
      if (report_.has_ranks() &&
          static_cast<double>(rank.process_peak_bytes) == process.value.value)
        process.where = formatted("on rank {}", rank.rank);
    }
    for (const SpaceProfile& space : profile_.spaces) {
      for (const ViewGroup& views : space.peak.views) {
        if (space.name == "Host")
          process.shares.push_back(
              {{views.node, &space, &views}, static_cast<double>(views.bytes)});
      }
    }
    if (!subject_.is_run()) make_bound(process, Bound::upper, "only the run's peak is recorded");
  }

  void add_counts(Counted what, const char* name_of_bytes) {
    const auto tallies = tallies_of(profile_, what);
    const auto add_sum = [&](std::string name, Unit unit, std::uint64_t Tally::*figure) {
      Quantity& it = add(std::move(name), unit);
      std::uint64_t sum = 0;
      for (const auto& [place, tally] : tallies) {
        if (!subject_.holds[place.node] || tally.*figure == 0) continue;
        sum += tally.*figure;
        it.shares.push_back({place, report_.per_rank(tally.*figure)});
      }
      it.value.value = report_.per_rank(sum);
      require(it, std::string(name_of(what)));
    };
    add_sum(std::string(name_of(what)), Unit::count, &Tally::count);
    if (name_of_bytes != nullptr) add_sum(name_of_bytes, Unit::bytes, &Tally::bytes);
  }

  void add_leaks() {
    Quantity& it = add("leaked_bytes", Unit::bytes);
    for (const Leak& leak : report_.memory.leaks) {
      if (!subject_.holds[leak.views->node]) continue;
      it.value.value += leak.bytes;
      it.shares.push_back({{leak.views->node, leak.space, leak.views}, leak.bytes});
    }
    require_known(it, key::kLeaks);
    require(it, key::kAllocations);
  }

  void add_measure(const Declaration& measure) {
    Quantity& it = add(measure.key, measure.unit, subject_.figures->measured.of(measure.key));
    const auto of_path = [&](NodeId id) { return report_.paths[id].measured.of(measure.key); };
    const auto value_of = [&](NodeId id) { return of_path(id).value; };
    if (measure.combine == Combine::sum && measure.scope != Scope::property) {
      share_out_own(it, value_of);
    } else {
      share_out(it, [&](NodeId id) {
        return tree_[id].metrics.count(measure.key) != 0 ? value_of(id) : 0;
      });
    }
    // A property, such as a kernel's registers, is within a limit if that of every path is.
    for (NodeId id = kRoot; measure.scope == Scope::property && id < tree_.size(); ++id) {
      const Amount value = subject_.holds[id] ? of_path(id) : kUnknown;
      if (value.is_known() && (!it.value.is_known() || value.value > it.value.value))
        it.value = value;
    }
    require_known(it, measure.key);
    if (!it.value.is_known()) make_unknown(it, "it was not recorded there");
  }

  const ProgramReport& report_;
  const Profile& profile_;
  const CallTree& tree_;
  const Subject& subject_;
  std::vector<Quantity> all_;
};

}  // namespace

std::vector<Quantity> quantities_of(const ProgramReport& report) {
  return Quantities(report, {&report.paths[kRoot], std::vector<bool>(report.tree.size(), true)})
      .all();
}

std::vector<Quantity> quantities_of(const ProgramReport& report, std::string_view name) {
  if (const std::optional<Subject> subject = subject_named(report, name))
    return Quantities(report, *subject).all();
  const auto section = report.profile.sections.find(std::string(name));
  if (section == report.profile.sections.end()) return {};
  return finished(report, {{"time", Unit::time, {report.per_rank(section->second.time)}},
                           {"calls", Unit::count, {report.per_rank(section->second.calls)}}});
}

Amount time_of(const Figures& figures) {
  return figures.device_time.value > figures.work.value ? figures.device_time : figures.work;
}

std::string why_incomplete(const Program& program) {
  if (!program.profile) return "the run left no profile";
  if (program.profile->has_failed() || program.profile->is_partial())
    return "the run did not finish";
  if (program.profile->ending != Occasion::finalize)
    return "the program left without Kokkos::finalize, and so may not have finished";
  return program.lacks_ranks() ? "some ranks left no profile" : "";
}

}  // namespace kp
