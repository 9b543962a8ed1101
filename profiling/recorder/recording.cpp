#include "recording.hpp"

#include <cmath>

#include "idle_estimate.hpp"
#include "runtime/kokkos/names.hpp"
#include "runtime/tool/common_services.hpp"
#include "support/mpi/calls.hpp"
#include "support/source/loaded_code.hpp"
#include "support/source/source_places.hpp"

namespace kp {
namespace {

ViewGroup group_of(const Block& block, const MergedPaths& paths) {
  const Path& site = *block.site.path;
  return {std::string(site.label()), paths.node_of(*block.site.thread, site), 1, block.bytes};
}

std::optional<MissedEvents> missed_events(const Run& run) {
  const EventGaps* gaps = run.services.find<EventGaps>();
  if (gaps == nullptr || !gaps->is_watched) return std::nullopt;
  const bool is_ledger_right = !gaps->is_ledger_behind && !gaps->has_unproven_blocks;
  return MissedEvents{gaps->was_paused, gaps->interrupted, seconds(gaps->interrupted_time),
                      gaps->lost | (is_ledger_right ? 0 : kMemory)};
}

std::string message_of(const std::exception_ptr& exception) try {
  constexpr std::size_t kLongest = 2000;
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    return std::string(trimmed(error.what()).substr(0, kLongest));
  }
} catch (...) {
  return {};
}

/// Adds the process's fate to its profile, which has all else already.
void add_fate(Profile& profile, const Run& run, const MergedPaths& paths) {
  const Fate& fate = run.facts.fate;
  if (!fate.cause) return;
  End end{profile.ranks[0].rank, *fate.cause, fate.signal, fate.status,
          seconds(std::max<Nanoseconds>(fate.time - run.start, 0))};
  if (fate.place != nullptr) end.node = paths.node_of(*fate.thread, *fate.place);
  if (fate.depth > 0) {
    end.stack = LoadedCode().add_stack(profile.code.code,
                                       {fate.stack.begin(), fate.stack.begin() + fate.depth});
  }
  if (fate.exception) {
    end.exception = readable_type(fate.exception_type);
    end.message = message_of(fate.exception);
  }
  if (profile.ending == Occasion::finalize)
    profile.ending = Occasion::fatal_signal;  // In a handler.
  if (fate.is_abrupt) profile.ending = Occasion::abrupt;
  profile.add_end(std::move(end));
}

/// A graph is submitted where its fence is.
void place_graphs(CodeProfile& code, const std::map<NodeId, NodeId>& graphs_by_fence) {
  for (const auto& [fence, graph] : graphs_by_fence) {
    for (auto it = code.sites.lower_bound({fence, std::nullopt, 0});
         it != code.sites.end() && it->first.node == fence; ++it)
      code.sites.try_emplace({graph, std::nullopt, it->first.stack});
  }
}

}  // namespace

void Recording::add(const MemoryEvent& event) {
  gaps.add(event);
  growth_.add(event);
  const std::lock_guard lock(timelines_lock_);
  replaced.add(event);
  timelines_[event.space].add(event.time - run_.start, event.space->usage.live);
}

void Recording::glance(const Frame& ended) {
  constexpr Nanoseconds kShortestInterval = 4'000'000;
  constexpr Nanoseconds kTaken = std::numeric_limits<Nanoseconds>::max();
  if (next_glance_.exchange(kTaken) == kTaken) return;
  const Nanoseconds age = ended.stop - run_.start;
  const Nanoseconds began = now();
  growth_.glance(age);
  if (run_.process.is_one_of_many()) cores_.take_pace(age);
  if (run_.facts.metering == Metering::some_events)
    ended.thread->stall(*ended.path->parent, {now() - began});
  next_glance_ = ended.stop + std::max(kShortestInterval, age / 1000);
}

std::string Recording::name_of_section(const std::string& label) const {
  const std::size_t limit = run_.facts.most_paths;
  if (sections_.size() < limit || sections_.count(label) != 0) return label;
  std::string shape = without_numbers(label);
  if (sections_.size() >= limit + limit / 2 && sections_.count(shape) == 0) shape = kOtherLabels;
  run_.warnings.warn(
      "folded sections",
      "there are over {} sections, so further ones count as one, such as {}. {} raises the limit.",
      limit, in_quotes(shape), kMaxPaths.variable);
  return shape;
}

void Recording::add(const Section& section) {
  PathTimes& totals = sections_[name_of_section(section.label)];
  totals.add(section.stop - section.start, totals.count + 1);
  if (section.unfinished) ++totals.unfinished;
}

std::map<std::string, Totals> Recording::section_totals(Nanoseconds time) const {
  std::map<std::string, PathTimes> with_running = sections_;
  for (const auto& [id, section] : run_.facts.sections) {
    PathTimes& totals = with_running[name_of_section(section.label)];
    if (section.running) totals.add(time - section.start, totals.count + 1);
  }
  std::map<std::string, Totals> named;
  for (const auto& [label, totals] : with_running) named[label] = totals.totals(totals.count);
  return named;
}

void Recording::describe_rank(Profile& profile) const {
  RankProfile& rank = profile.ranks[0];
  rank.sent = traffic.sent();
  rank.growth = growth_.points();
  cores_.describe(rank);
  for (const auto& [name, device] : profile.devices)
    rank.device_time = std::max(rank.device_time, device.busy);
  for (std::size_t number = 0; number < cuda_cards_.size(); ++number) {
    const std::string name = formatted("Cuda:{}", number);
    const auto ran_there = [&](const Node& it) {
      return is_kernel(it.kind) && std::count(it.devices.begin(), it.devices.end(), name) != 0;
    };
    if (std::any_of(profile.tree.nodes().begin(), profile.tree.nodes().end(), ran_there))
      rank.gpus.push_back(cuda_cards_[number]);
  }

  // Where our clock and the system's part, as after a restart, the kernel's count is of another
  // span.
  const Nanoseconds drift = now<std::chrono::system_clock>() - now() - run_.unix_offset;
  if (std::abs(seconds(drift)) >= rank.time / 100) rank.time_without_core.reset();
}

void Recording::add_measures(Profile& profile, const MergedPaths& paths) const {
  const auto for_each_path = [&](auto use) {
    run_.threads.for_each([&](const Thread& thread) {
      for (const Path& path : thread.paths.all()) use(thread, path, paths.node_of(thread, path));
    });
  };
  run_.services.for_each<MeasureSource>([&](const MeasureSource& source) {
    const Measure& measure = source.measure;
    if (!profile.declare(measure, source.coverage())) {
      return run_.warnings.warn("measure " + measure.key, "{} is declared twice; the first counts.",
                                in_quotes(measure.key));
    }
    for_each_path([&](const Thread& thread, const Path& path, NodeId id) {
      // A path that is no node, such as an allocation's, can only add to the one round it.
      if (profile.tree[id].kind != path.kind && measure.scope != Scope::self) return;
      if (const auto value = source.value_at(thread, path))
        profile.add(measure, id, *value, path.calls);
    });
  });
  run_.services.for_each<FactSource>([&](const FactSource& source) {
    for_each_path([&](const Thread& thread, const Path& path, NodeId id) {
      if (Node& node = profile.tree[id]; node.kind == path.kind)
        node.facts.merge(source.facts_at(thread, path));
    });
  });
}

Withheld Recording::withheld() const {
  return {run_.facts.fence_reach <= times.position, run_.facts.unfiltered_reach <= times.position};
}

Circumstances Recording::circumstances() const {
  Circumstances it;
  if (const mpi::Source* mpi = run_.services.find<mpi::Source>()) it.mpi = mpi->coverage();
  if (run_.facts.metering != Metering::every_event)
    it.tool_time = {Basis::estimated, "only some events were timed"};
  it.has_device_source = run_.services.find<DeviceSource>() != nullptr;
  it.withheld = withheld();
  it.io = io.coverage();
  it.replaced_views = {};
  it.process_growth = growth_.coverage();
  run_.memory.for_each([&](const MemorySpace& space) {
    it.has_reused_an_address = it.has_reused_an_address || space.has_reused_an_address;
  });
  return it;
}

double Recording::add_tool_times(MergedPaths& paths) const {
  paths.tree[kRoot].tool_time = seconds(run_.facts.start_up_time + run_.facts.shut_down_time);
  const DeviceDetails* device = run_.services.find<DeviceDetails>();
  double counting_time = 0;
  run_.threads.for_each([&](const Thread& thread) {
    if (thread.paths.all().size() == 1) return;  // One of the tools' own.
    const double timed_frame = 2 * thread.cost.timed_event() / 1e9;
    const double untimed_frame = 2 * thread.cost.untimed_event() / 1e9;
    for (const Path& path : thread.paths.all()) {
      Node& node = paths.tree[paths.node_of(thread, path)];
      const CostMeter::Charges charges = thread.cost.charged(path);
      node.tool_time += seconds(charges.cost + (device ? device->cost_at(thread, path) : 0));
      node.wait_time += seconds(std::max<Nanoseconds>(charges.device_wait, 0));
      if (path.parent == nullptr) continue;
      const auto calls = static_cast<double>(path.calls);
      const auto untimed = static_cast<double>(untimed_calls(path, times.calls.of(thread, path)));
      paths.tree[paths.node_of(thread, *path.parent)].tool_time +=
          timed_frame * (calls - untimed) + untimed_frame * untimed;
      counting_time += untimed_frame * calls;
    }
  });
  return counting_time;
}

SpaceProfile Recording::space_profile(const MemorySpace& space, const MergedPaths& paths) const {
  SpaceProfile profile;
  profile.name = space.name;
  profile.unknown_frees = space.unknown_frees;
  const Usage& usage = space.usage;
  profile.rank_peak = Spread::of(static_cast<double>(usage.peak), run_.process.rank.value_or(0));
  if (usage.peak > 0) {
    profile.peak = {usage.peak,
                    seconds(usage.peak_time - run_.start),
                    group_of(usage.peak_block, paths).node,
                    {},
                    timelines_.at(&space).points()};
    if (const std::uint64_t bytes = replaced.at_peak_of(space); bytes > 0)
      profile.peak.replaced.emplace(group_of(usage.peak_block, paths)).bytes = bytes;
  }
  for (const Block& block : run_.memory.blocks_at_peak(usage)) {
    profile.peak.views.push_back(group_of(block, paths));
  }
  space.blocks.for_each([&](const Block& it) { profile.unfreed.push_back(group_of(it, paths)); });
  run_.threads.for_each([&](const Thread& thread) {
    for (const Path& path : thread.paths.all()) {
      if (path.kind != Kind::allocation || path.detail != space.index) continue;
      profile.allocations.push_back({std::string(path.label()), paths.node_of(thread, path),
                                     path.calls, path.bytes, gaps.allocation_time(thread, path)});
    }
  });
  return profile;
}

Draft Recording::gather(const Report& report) const {
  MergedPaths paths =
      times.calls.merge(RecordedTimes::kKinds | kFences | kMarks | kDualViews, report.time);
  const double counting_time = add_tool_times(paths);
  const std::map<NodeId, NodeId> graphs = gaps.add_to(paths, report.time);
  CodeProfile code;
  io.add_to(paths, code);
  traffic.add_to(paths);
  blocks.add_to(paths);
  times.devices.add_to(paths);
  GpuProfile gpu = times.devices.details(paths);
  if (gpu.fence_latency) estimate_idle_times(paths.tree, *gpu.fence_latency);
  std::map<NodeId, History> histories = series.histories(times.calls, paths, report.time);
  Profile profile = times.describe(std::move(paths.tree), report);
  describe_rank(profile);
  profile.code = std::move(code);
  profile.histories = std::move(histories);
  profile.gpu = std::move(gpu);
  if (const RunFacts& facts = run_.facts; facts.budget > 0) {
    profile.overhead = {facts.budget, counting_time, facts.tool_against_samples};
  }
  profile.missed = missed_events(run_);
  profile.chain = run_.facts.tool_names;
  profile.metadata = run_.facts.metadata;
  for (const Warnings::Entry& entry : run_.warnings.entries()) {
    profile.warnings[entry.text] = {entry.count, 1, profile.ranks[0].rank};
  }
  run_.services.for_each<CodeSource>([&](const CodeSource& source) {
    source.add_code(
        profile,
        [&](const Thread& thread, const Path& path) { return paths.node_of(thread, path); },
        [&](const Thread& thread, const Path& path) { return paths.times_of(thread, path); });
  });
  place_graphs(profile.code, graphs);
  profile.counters = counters_.totals();
  profile.sections = section_totals(report.time);
  run_.memory.for_each(
      [&](const MemorySpace& space) { profile.spaces.push_back(space_profile(space, paths)); });
  const bool goes_on =
      report.occasion == Occasion::finalize || report.occasion == Occasion::checkpoint;
  if (!goes_on || run_.facts.fate.is_sealed) add_fate(profile, run_, paths);
  add_measures(profile, paths);
  return {std::move(profile), circumstances()};
}

Profile Draft::finished() && {
  record_coverage(profile, circumstances);
  profile.complete();
  return std::move(profile);
}

}  // namespace kp
