#include "figures/report.hpp"

#include <algorithm>
#include <cmath>

#include "figures/mpi_time.hpp"
#include "figures/ranking.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// From `calls`, `time`, `device_time` and `account`.
void derive_the_rest(Figures& figures, Kind kind, const ProgramReport& report) {
  const double tools = report.leaves_out_tools ? figures.account[Part::tools].value : 0;
  figures.share = report.share_of_run(Amount{figures.time.value - tools, figures.time.basis});
  if (!report.has_device_times()) figures.device_time = figures.device_margin = kUnknown;
  figures.device_share = report.share_of_run(figures.device_time);
  const bool ran_on_device =
      (figures.device_time.value > 0 || report.is_device_estimate(figures)) &&
      contains(kKernels | kCopies, kind);
  figures.clock = ran_on_device ? Clock::device : Clock::host;
  figures.work = ran_on_device ? figures.device_time : figures.time;
  figures.work_share = ran_on_device ? figures.device_share : figures.share;
  figures.each = figures.work.over(figures.calls);
}

void fill_in_from_totals(Figures& figures, const Totals& totals, const ProgramReport& report) {
  figures.calls = report.per_rank(totals.calls);
  figures.time = {report.per_rank(totals.time), basis_of(totals.never_sampled(), totals.estimated)};
  figures.margin = {report.per_rank(totals.margin.value_or(0)),
                    totals.margin ? Basis::measured : Basis::unknown};
}

void add_own_device_time(Figures& figures, const DeviceUse& use, const ProgramReport& report) {
  Figures own;
  own.device_time = {report.per_rank(use.time), basis_of(use.is_unknown(), use.estimated)};
  own.device_margin = {report.per_rank(use.margin.value_or(0)),
                       use.margin ? Basis::measured : Basis::unknown};
  figures.add_device_time(own);
}

void fill_in_ranks(PathFigures& path, const Spread& spread, Basis basis, std::size_t ranks) {
  path.least_on_a_rank = {spread.min_over(ranks), basis};
  path.most_on_a_rank = {spread.max, basis};
  path.slowest_rank = known_if(basis != Basis::unknown, spread.max_rank);
}

/// A path with no interval may be off by all of its time.
void widen(Amount& margin, const Figures& path) {
  margin.value = std::hypot(margin.value, (path.margin.is_known() ? path.margin : path.time).value);
  if (!path.time.is_known()) margin.basis = Basis::unknown;
}

double time_in_tools(const CallTree& tree) {
  double time = 0;
  for (const Node& node : tree.nodes()) time += node.tool_time;
  return std::min(time, tree.whole_time());
}

std::vector<PathFigures> figures_by_path(const ProgramReport& report,
                                         const std::vector<Metrics>& metrics) {
  const CallTree& tree = report.tree;
  const std::vector<double> self = tree.self_times();
  const std::vector<Account> accounts = accounts_by_node(report.profile);
  std::vector<PathFigures> paths(tree.size());
  for (NodeId id = tree.size(); id-- > 0;) {
    const Node& node = tree[id];
    PathFigures& path = paths[id];
    fill_in_from_totals(path, node, report);
    add_own_device_time(path, node.device, report);
    path.account = accounts[id];
    derive_the_rest(path, node.kind, report);
    widen(path.self_margin, path);
    path.self = {report.per_rank(self[id]), std::max(path.self.basis, path.time.basis)};
    path.device_self = report.per_rank(node.device.time);
    path.measured = {report.profile, metrics[id], node.estimated};
    path.bytes = report.per_rank(node.bytes);
    fill_in_ranks(path, node.rank_time, path.time.basis, report.profile.ranks.size());
    path.weight =
        std::max({path.weight, node.rank_time.max, node.rank_device.max, path.device_time.value});
    path.host_extent = std::max(path.host_extent, path.time.value);
    if (id == kRoot) break;
    PathFigures& parent = paths[node.parent];
    parent.host_extent += path.host_extent;
    parent.add_device_time(path);
    if (node.estimated) parent.self.basis = Basis::estimated;
    widen(parent.self_margin, path);
    parent.weight = std::max(parent.weight, path.weight);
  }
  return paths;
}

PathFigures top_level_of(const ProgramReport& report) {
  const PathFigures& root = report.paths[kRoot];
  PathFigures own;
  own.calls = root.calls;
  own.time = own.self = root.self;
  own.margin.basis = own.time.is_estimate() ? Basis::unknown : Basis::measured;
  own.device_self = root.device_self;
  own.account[Part::tools].value =
      std::min(report.per_rank(report.tree[kRoot].tool_time), own.time.value);
  add_own_device_time(own, report.tree[kRoot].device, report);
  derive_the_rest(own, Kind::root, report);
  own.measured = {report.profile, top_level_metrics(report.profile), false};
  fill_in_ranks(own, report.tree[kRoot].rank_self,
                std::max(own.time.basis, report.profile.coverage_of(key::kSelfByRank).basis),
                report.profile.ranks.size());
  return own;
}

/// Time in a frame that lies within another of its label counts once.
std::vector<Label> figures_by_label(const ProgramReport& report,
                                    const std::vector<Metrics>& metrics) {
  const CallTree& tree = report.tree;
  const std::vector<NodeId> numbers = tree.label_numbers();
  std::vector<std::size_t> open(tree.size());
  std::vector<std::size_t> places(tree.size(), SIZE_MAX);
  std::vector<Label> labels;
  std::vector<Totals> totals;
  std::size_t open_copies = 0;
  const auto enter = [&](NodeId id) {
    const Node& node = tree[id];
    std::size_t& place = places[numbers[id]];
    if (place == SIZE_MAX) {
      place = labels.size();
      totals.emplace_back();
      Label& added = labels.emplace_back();
      added.name = node.name;
      added.shown_name = report.name_of(id);
      added.kind = node.kind;
    }
    Label& label = labels[place];
    if (label.node == kRoot || report.paths[id].work.value > report.paths[label.node].work.value)
      label.node = id;
    label.is_unlabelled = label.is_unlabelled || node.unlabelled;
    label.is_part_of_copies = label.is_part_of_copies && open_copies > 0;
    add_sources(label.sources, report.sources.of(id));
    if (node.kind == Kind::copy) ++open_copies;
    if (open[numbers[id]]++ > 0) {
      totals[place].calls += node.calls;
      return true;
    }
    Totals inclusive = node;
    inclusive.metrics = metrics[id];
    totals[place].merge(inclusive);
    label.add_device_time(report.paths[id]);
    label.account.add(report.paths[id].account);
    return true;
  };
  tree.walk(enter, [&](NodeId id) {
    --open[numbers[id]];
    if (tree[id].kind == Kind::copy) --open_copies;
  });
  for (std::size_t place = 0; place < labels.size(); ++place) {
    Label& label = labels[place];
    fill_in_from_totals(label, totals[place], report);
    derive_the_rest(label, label.kind, report);
    label.measured = {report.profile, totals[place].metrics, totals[place].estimated};
  }
  sort_largest_first(labels, [](const Label& label) { return label.work.value; });
  return labels;
}

/// A place of a kernel while its paths are added up.
struct PlaceSum {
  Label label;
  Totals totals = {};
  bool has_part_of_a_path = false;

  void add(const ProgramReport& report, NodeId id, const NodePart& part, const Metrics& metrics) {
    const Node& node = report.tree[id];
    const bool is_whole = part.times.calls == node.calls;
    Totals more = node;
    more.calls = part.times.calls;
    more.time = part.times.time;
    more.metrics = metrics;
    Figures on_device = report.paths[id];
    on_device.device_time.value = report.per_rank(part.times.device_time);
    if (!is_whole) {
      has_part_of_a_path = true;
      if (node.estimated) more.margin.reset();
      if (node.estimated && more.time == 0) more.timed = {};
      if (report.is_device_estimate(on_device)) on_device.device_margin = kUnknown;
      if (report.is_device_estimate(on_device) && part.times.device_time == 0)
        on_device.device_time = kUnknown;
    }
    if (more.time >= totals.time) label.node = id;
    totals.merge(more);
    label.add_device_time(on_device);
    add_sources(label.sources, part.sources);
  }
};

std::vector<Label> kernels_by_place(const ProgramReport& report,
                                    const std::vector<Metrics>& metrics) {
  const std::vector<NodeId> numbers = report.tree.label_numbers();
  std::vector<Label> places;
  std::map<NodeId, const Label*> divided;
  for (const Label& label : report.kernels) {
    if (label.sources.size() > 1) {
      divided[numbers[label.node]] = &label;
    } else {
      places.push_back(label);
    }
  }
  std::map<std::pair<NodeId, SourceList>, PlaceSum> sums;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    const auto whole = divided.find(numbers[id]);
    if (whole == divided.end()) continue;
    Label blank = *whole->second;
    static_cast<Figures&>(blank) = {};
    blank.sources.clear();
    for (const NodePart& part : report.sources.parts_of(id)) {
      const SourceList key = part.sources.size() == 1 ? part.sources : SourceList();
      sums.try_emplace({numbers[id], key}, PlaceSum{blank})
          .first->second.add(report, id, part, metrics[id]);
    }
  }
  for (auto& [key, sum] : sums) {
    // Tools measure by path, so no part of one has a figure.
    if (sum.has_part_of_a_path) sum.totals.metrics.clear();
    fill_in_from_totals(sum.label, sum.totals, report);
    derive_the_rest(sum.label, sum.label.kind, report);
    sum.label.measured = {report.profile, sum.totals.metrics, sum.totals.estimated};
    places.push_back(std::move(sum.label));
  }
  sort_largest_first(places, [](const Label& label) { return label.work.value; });
  return places;
}

std::vector<CopyDirection> directions_of(const ProgramReport& report) {
  std::vector<CopyDirection> directions;
  for (const NodeId id : report.copies) {
    const CopyRoute& route = *report.tree[id].copy;
    const std::string from = route.type == CopyType::fill ? "" : route.from_space;
    auto known = std::find_if(directions.begin(), directions.end(), [&](const CopyDirection& it) {
      return it.from_space == from && it.to_space == route.to_space && it.type == route.type;
    });
    if (known == directions.end())
      known = directions.insert(known, {from, route.to_space, route.type});
    const PathFigures& copy = report.paths[id];
    known->calls += copy.calls;
    known->bytes += copy.bytes;
    known->time.value += copy.work.value;
    known->clock = std::max(known->clock, copy.clock);
    if (copy.work.is_estimate()) known->time.basis = Basis::estimated;
  }
  sort_largest_first(directions, [](const CopyDirection& it) { return it.bytes; });
  return directions;
}

std::vector<DeviceFigures> devices_of(const ProgramReport& report) {
  std::vector<DeviceFigures> devices;
  for (const auto& [name, device] : report.profile.devices) {
    const double busy = device.busy / device.ranks;
    const Basis basis = device.estimated ? Basis::estimated : Basis::measured;
    const double time = std::min(report.time, report.whole_time);
    devices.push_back({name,
                       {busy, basis},
                       {std::max(time - busy, 0.0), basis},
                       {std::min(ratio(busy, time), 1.0), basis},
                       {std::max(device.span - device.busy, 0.0) / device.ranks, basis}});
  }
  return devices;
}

}  // namespace

void Figures::add_device_time(const Figures& other) {
  device_time = {device_time.value + other.device_time.value,
                 std::max(device_time.basis, other.device_time.basis)};
  if (device_time.value > 0) device_time.basis = std::min(device_time.basis, Basis::estimated);
  device_margin = {device_margin.value + other.device_margin.value,
                   std::max(device_margin.basis, other.device_margin.basis)};
}

Amount run_time_of(const Program& program) {
  if (!program.profile) return kUnknown;
  return Amount{program.profile->tree[kRoot].time}.over(
      static_cast<double>(program.profile->ranks.size()));
}

ProgramReport::ProgramReport(const Program& of_program)
    : program(of_program),
      profile(*program.profile),
      tree(profile.tree),
      time(run_time_of(program).value),
      leaves_out_tools(!profile.gpu.counters.empty()),
      whole_time(per_rank(tree.whole_time() - (leaves_out_tools ? time_in_tools(tree) : 0))),
      kernel_time{per_rank(times_in(tree, kKernels)[kRoot])},
      host_threads(profile.ranks[0].threads),
      is_on_device(uses_a_device(profile)),
      has_sampled_times(profile.sampled ||
                        (profile.overhead && std::any_of(tree.nodes().begin(), tree.nodes().end(),
                                                         [](const Node& it) {
                                                           return it.estimated && !is_graph(it) &&
                                                                  !is_io(it);
                                                         }))),
      device_basis(profile.coverage_of(key::kDeviceTime).basis),
      unmeasured(unmeasured_parts(profile)),
      memory(profile),
      sources(profile),
      hot_spots(profile),
      contention(profile) {
  for (const RankProfile& rank : profile.ranks) {
    if (rank.threads != host_threads) host_threads = 0;
  }
  const std::vector<Metrics> metrics = inclusive_metrics(profile);
  paths = figures_by_path(*this, metrics);
  kernel_time.basis = account()[Part::kernels].basis;
  top_level = top_level_of(*this);
  for (const PartName& name : kParts) account_shares[name.part] = account()[name.part].over(time);
  for (Label& label : figures_by_label(*this, metrics)) {
    (is_kernel(label.kind)        ? kernels
     : label.kind == Kind::region ? regions
                                  : other_labels)
        .push_back(std::move(label));
  }
  kernel_places = kernels_by_place(*this, metrics);
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (is_io(tree[id])) io_calls.push_back(id);
    if (tree[id].copy) copies.push_back(id);
    if (is_mpi(tree[id])) mpi_calls.push_back(id);
  }
  for (auto* calls : {&mpi_calls, &io_calls})
    sort_largest_first(*calls, [&](NodeId id) { return tree[id].time; });
  if (const Amount& wait = account()[Part::mpi_wait]; !is_a_lone_rank())
    certain_mpi_wait = {std::min(certain_wait(profile), wait.value), wait.basis};
  sort_largest_first(copies, [&](NodeId id) { return tree[id].bytes; });
  host_kernels = host_kernels_of(*this);
  trends = trends_of(profile);
  directions = directions_of(*this);
  devices = devices_of(*this);
  // The paths' idle times are estimated one by one, and need not add up to the device's own.
  if (devices.size() == 1 && paths[kRoot].measured.all().count(key::kDeviceIdle) != 0)
    paths[kRoot].measured.replace(key::kDeviceIdle, devices[0].idle);
}

double ProgramReport::share_of_run(double seconds) const {
  return std::min(ratio(seconds, whole_time), 1.0);
}

std::string ProgramReport::path_of(NodeId id, std::string_view separator) const {
  return id == kRoot ? "(top level)" : joined(tree.path_to(id), separator);
}

std::string ProgramReport::name_of(NodeId id) const {
  if (id == kRoot) return "(top level)";
  return is_kernel(tree[id].kind) ? functor_name(tree[id].name) : tree[id].name;
}

std::string ProgramReport::name_with_caller(NodeId id) const {
  return tree[id].name + (tree[id].parent == kRoot ? "" : ", in " + path_of(tree[id].parent));
}

const HotKernel* ProgramReport::samples_of(const Label& kernel) const {
  for (const HotKernel& it : hot_spots.kernels) {
    if (tree[it.node].kind == kernel.kind && tree[it.node].name == kernel.name)
      return hot_spots.can_divide(it.cpu_time) ? &it : nullptr;
  }
  return nullptr;
}

std::vector<CallPlace> ProgramReport::places_of_calls(const std::vector<NodeId>& calls) const {
  std::vector<CallPlace> places;
  for (const NodeId id : calls) {
    const PathFigures& path = paths[id];
    const Amount& wait = path.account[Part::mpi_wait];
    const std::vector<NodePart> parts = sources.parts_of(id);
    // What is no waiting is taken to be the same in each call.
    const double least = ratio(path.time.value - wait.value, path.calls);
    const auto beyond_least = [&](const NodePart& it) {
      return std::max(per_rank(it.times.time) - least * per_rank(it.times.calls), 0.0);
    };
    double all_beyond = 0;
    for (const NodePart& it : parts) all_beyond += beyond_least(it);
    for (const NodePart& it : parts) {
      places.push_back({id,
                        it.sources,
                        per_rank(it.times.calls),
                        {per_rank(it.times.time), path.time.basis},
                        {wait.value * ratio(beyond_least(it), all_beyond), wait.basis},
                        {per_rank(it.times.bytes), bytes_of(profile, id).basis}});
    }
  }
  sort_largest_first(places, [](const CallPlace& it) { return it.time.value; });
  return places;
}

std::string ProgramReport::name_of_views(const ViewGroup& views) const {
  if (has_label(views)) return views.label;
  return views.node == kRoot ? "(no label)" : formatted("(no label, in {})", path_of(views.node));
}

}  // namespace kp
