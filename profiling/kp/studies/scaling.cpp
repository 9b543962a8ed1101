#include "studies/scaling.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "figures/ranking.hpp"
#include "figures/report.hpp"
#include "render/names.hpp"
#include "render/units.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

/// A path's seconds in one run.
struct PlaceTimes {
  Amount time = kUnknown;
  double own = 0;          // On the rank where that is most.
  double own_on_each = 0;  // On the one where it is least.
  double in_mpi = 0;
  Measurements measured = {};
};

// A region that only one rank works in scales perfectly in the mean, so the slowest rank counts.
// The others' wait for that one is no fault of the place where they wait.
std::vector<PlaceTimes> times_by_node(const Profile& profile) {
  const CallTree& tree = profile.tree;
  const std::size_t ranks = profile.ranks.size();
  const std::size_t gpus_of_a_rank =
      std::max<std::size_t>(run_size_of(profile).gpus.value_or(0) / ranks, 1);
  const std::vector<Metrics> metrics = inclusive_metrics(profile);
  std::vector<PlaceTimes> times(tree.size());
  for (NodeId id = tree.size(); id-- > 0;) {
    const Node& node = tree[id];
    PlaceTimes& it = times[id];
    const bool is_region = node.kind == Kind::region || id == kRoot;
    // A rank's GPUs work side by side, and the node has the sum of their times.
    const auto gpus = std::clamp<std::size_t>(node.devices.size(), 1, gpus_of_a_rank);
    const double on_device =
        is_kernel(node.kind) ? node.rank_device.max / static_cast<double>(gpus) : 0;
    it.time = {on_device > 0 ? on_device : node.rank_time.max,
               basis_of(on_device == 0 && node.never_sampled(),
                        on_device > 0 ? node.device.estimated : node.estimated)};
    it.measured = {profile, metrics[id], node.estimated};
    if (is_region) {
      const Spread& own = node.rank_self;
      it.own = std::min(it.own + own.max, it.time.value);
      it.own_on_each += own.min_over(ranks);
      continue;
    }
    it.own = it.own_on_each = it.time.value;
    const double least = node.rank_time.min_over(ranks);
    if (!contains(kRegions | bit(Kind::root), tree[node.parent].kind)) continue;
    times[node.parent].own += is_mpi(node) ? least : node.rank_time.max;
    times[node.parent].own_on_each += least;
    if (is_mpi(node)) times[node.parent].in_mpi += least;
  }
  return times;
}

/// For each size, the times of each of `places`, which are those of any size.
std::vector<std::vector<PlaceTimes>> times_by_place(const std::vector<RunsOfASize>& sizes,
                                                    std::vector<ScalePlace>& places) {
  CallTree joint;
  std::map<NodeId, std::size_t> numbers;
  std::vector<std::vector<PlaceTimes>> times;
  for (const RunsOfASize& size : sizes) {
    const Profile& profile = size.median();
    const std::vector<NodeId> moved = joint.merge(profile.tree);
    const std::vector<PlaceTimes> by_node = times_by_node(profile);
    const Sources sources(profile);
    std::vector<PlaceTimes>& by_place = times.emplace_back();
    std::vector<std::size_t> regions(profile.tree.size());
    for (NodeId id = kRoot; id < profile.tree.size(); ++id) {
      const Node& node = profile.tree[id];
      regions[id] = regions[node.parent];
      if (!contains(kRegions | kKernels | bit(Kind::root), node.kind)) continue;
      const auto [known, is_new] = numbers.try_emplace(moved[id], places.size());
      if (is_new) {
        std::vector<std::string> names = profile.tree.path_to(id);
        if (is_kernel(node.kind)) names.back() = functor_name(names.back());
        places.push_back({id == kRoot ? "(top level)" : joined(names, " / "), node.kind,
                          sources.of(id), regions[id]});
      }
      if (node.kind == Kind::region) regions[id] = known->second;
      by_place.resize(places.size());
      by_place[known->second] = by_node[id];
    }
  }
  for (std::vector<PlaceTimes>& it : times) it.resize(places.size());
  return times;
}

/// What perfect scaling asks of one size.
struct Ideal {
  double growth;  // In workers, from the smallest size.
  bool is_weak;

  double time_for(double base) const { return is_weak ? base : base / growth; }
  Gain gain(const Amount& base, const Amount& time) const {
    const bool is_known = base.is_known() && time.is_known() && time.value > 0;
    const Amount efficiency{ratio(time_for(base.value), time.value),
                            is_known ? std::max(base.basis, time.basis) : Basis::unknown};
    return {time,
            {efficiency.value * growth, efficiency.basis},
            efficiency,
            time.value - time_for(base.value)};
  }
};

void divide_loss(ScalePoint& point, const Profile& base, const Profile& run, const Ideal& ideal) {
  const Account before = accounts_by_node(base)[kRoot];
  const Account after = accounts_by_node(run)[kRoot];
  point.uneven_ends = point.whole.loss;
  for (const PartName& name : kParts) {
    const double loss = after[name.part].value - ideal.time_for(before[name.part].value);
    point.loss_by_part[name.part].basis = after[name.part].basis;
    point.loss_by_part[after[name.part].is_known() ? name.part : Part::other].value += loss;
    point.uneven_ends -= loss;
  }
}

std::string verdict_of(const Scaling& scaling) {
  const ScalePoint& base = scaling.points.front();
  const ScalePoint& last = scaling.points.back();
  std::string text = formatted("From {} to {}, the run is {} efficient", base.size.text(),
                               last.size.text(), text_of(last.whole.efficiency, Unit::share));
  if (!scaling.worst_region) return text + ", and no region stands out.";
  const std::size_t worst = *scaling.worst_region;
  const Gain& gain = last.places[worst];
  const auto quoted = [&](std::size_t place) {
    return '"' + shortened(scaling.places[place].path, 80) + '"';
  };
  append(text, " and loses {}. ", time_text(last.whole.loss));
  if (worst == 0) {
    append(text, "The most is lost outside any region: {}", time_text(gain.loss));
  } else if (!gain.efficiency.is_known()) {
    append(text, "The worst region is {}, which the smallest run does not have: it loses {}",
           quoted(worst), time_text(gain.loss));
  } else {
    append(
        text, "The worst region is {}: it goes from {} to {}, is {} efficient, and itself loses {}",
        quoted(worst), text_of(base.places[worst].time, Unit::time), text_of(gain.time, Unit::time),
        text_of(gain.efficiency, Unit::share), time_text(gain.loss));
  }
  if (gain.loss_in_mpi > gain.loss / 2) return text + ", mostly in MPI.";
  for (const std::size_t place : scaling.worst_first) {
    const double loss = last.places[place].loss;
    if (is_kernel(scaling.places[place].kind) && scaling.places[place].region == worst &&
        loss > gain.loss / 5)
      return formatted("{}, {} in the kernel {}.", text,
                       loss > gain.loss / 2 ? "mostly" : time_text(loss) + " of that",
                       quoted(place));
  }
  return text + '.';
}

}  // namespace

std::string RunSize::text() const {
  if (gpus == ranks) return counted(ranks, "GPU");
  if (gpus > ranks) return counted(*gpus, "GPU") + " of " + counted(ranks, "rank");
  if (!is_on_cores)
    return counted(ranks, "rank") + (gpus > 0 ? " sharing " + counted(*gpus, "card") : "");
  if (ranks == 1) return threads == 1 ? "1 core" : counted(threads, "thread");
  return threads == 1 ? counted(ranks, "rank")
                      : counted(ranks, "rank") + " x " + counted(threads, "thread");
}

Scaling::Scaling(const std::vector<Program>& runs, bool weak) : is_weak(weak) {
  const std::vector<RunsOfASize> sizes = sort_by_size(runs, is_weak, notes);
  const Profile& base = sizes.front().median();
  program = sizes.front().runs.front()->name;
  const std::vector<std::vector<PlaceTimes>> times = times_by_place(sizes, places);

  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Profile& run = sizes[i].median();
    const Ideal ideal{sizes[i].size.workers() / sizes.front().size.workers(), is_weak};
    const auto gain_of = [&](const Profile& it) {
      return ideal.gain({wall_time_of(base)}, {wall_time_of(it)});
    };
    const Gain quickest = gain_of(*sizes[i].runs.front()->profile);
    const Gain slowest = gain_of(*sizes[i].runs.back()->profile);
    ScalePoint& point = points.emplace_back();
    point.size = sizes[i].size;
    point.runs = sizes[i].runs.size();
    point.whole = gain_of(run);
    point.time_range = {quickest.time.value, slowest.time.value};
    point.efficiency_range = {slowest.efficiency.value, quickest.efficiency.value};
    divide_loss(point, base, run, ideal);
    point.whole.measured = times[i][0].measured.all();
    for (const auto& [key, measure] : run.measures) {
      if (measures.emplace(key, measure).first->second.has_unit_of(measure)) continue;
      notes.push_back(
          formatted("On {}, {} is left out, since it has another unit.", point.size.text(), key));
      point.whole.measured.erase(key);
    }
    // Where MPI was not measured, what only some ranks spend beyond the smallest run is a wait.
    const bool hides_waits = !is_weak && !run.knows(key::kMpiCalls) && i > 0;
    for (std::size_t place = 0; place < places.size(); ++place) {
      const PlaceTimes& old = times.front()[place];
      const PlaceTimes& now = times[i][place];
      const double own =
          hides_waits ? std::min(now.own, std::max(old.own, now.own_on_each)) : now.own;
      Gain& gain = point.places.emplace_back(ideal.gain(old.time, now.time));
      gain.loss = own - ideal.time_for(old.own);
      gain.loss_in_mpi = now.in_mpi - ideal.time_for(old.in_mpi);
      if (place > 0) gain.measured = now.measured.all();
    }
  }

  const ScalePoint& last = points.back();
  worst_first.resize(places.size());
  std::iota(worst_first.begin(), worst_first.end(), 0);
  sort_largest_first(worst_first, [&](std::size_t place) { return last.places[place].loss; });
  const std::size_t worst =
      *std::find_if(worst_first.begin(), worst_first.end(),
                    [&](std::size_t place) { return !is_kernel(places[place].kind); });
  if (std::min(last.whole.loss, last.places[worst].loss) >= 0.03 * last.whole.time.value)
    worst_region = worst;
  verdict = verdict_of(*this);
}

}  // namespace kp
