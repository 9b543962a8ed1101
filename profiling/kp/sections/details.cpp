#include "sections/details.hpp"

#include "figures/mpi_time.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

void add_time_facts(PathFacts& facts, const ProgramReport& report, NodeId id) {
  const Node& node = report.tree[id];
  const PathFigures& path = report.paths[id];
  std::string time = formatted("{} ({} of the run)", text_of(path.time, Unit::time),
                               text_of(path.share, Unit::share));
  if (path.time.is_estimate()) append(time, ", +/- {}", text_of(path.margin, Unit::time));
  facts.emplace_back(report.has_device_times() ? "on the host" : "time", time);
  if (path.self.value != path.time.value)
    facts.emplace_back("self", text_of(path.self, Unit::time));
  if (const Amount on_device = path.on_device(); on_device.value > 0) {
    facts.emplace_back("on the device",
                       formatted("{} ({} of the run)", text_of(on_device, Unit::time),
                                 text_of({path.device_share, on_device.basis}, Unit::share)));
  }
  if (id == kRoot) return;
  facts.emplace_back("calls", count_text(path.calls));
  if (path.calls <= 1) return;
  std::string each = text_of(path.each, Unit::time);
  if (path.clock == Clock::device) {
    each += " on the device";
  } else if (node.timed.count > 1) {
    append(each, ", from {} to {}", time_text(node.timed.min), time_text(node.timed.max));
  }
  facts.emplace_back("each", each);
}

void add_idle_facts(PathFacts& facts, const ProgramReport& report, NodeId id) {
  if (id == kRoot) {
    for (const DeviceFigures& device : report.devices)
      facts.emplace_back(device.name + " idle", text_of({device.idle}, Unit::time));
  } else if (report.has_device_times() && report.profile.has_device_idle) {
    facts.emplace_back("GPU idle", time_text(report.paths[id].device_idle));
  }
}

void add_rank_facts(PathFacts& facts, const ProgramReport& report, NodeId id) {
  if (!report.has_ranks()) return;
  const PathFigures& path = report.paths[id];
  const auto on_a_rank = [&](double time) { return text_of({time, path.time.basis}, Unit::time); };
  facts.emplace_back("by rank",
                     formatted("least {}; greatest {}, on rank {}", on_a_rank(path.least_on_a_rank),
                               on_a_rank(path.most_on_a_rank), path.slowest_rank));
  if (const std::size_t ranks = report.tree[id].rank_time.ranks;
      ranks < report.profile.ranks.size())
    facts.emplace_back("ranks", formatted("{} of {} have it", ranks, report.profile.ranks.size()));
}

void add_tools_facts(PathFacts& facts, const ProgramReport& report, NodeId id) {
  const Node& node = report.tree[id];
  if (const Amount bytes = bytes_of(report.profile, id); node.bytes > 0 || !bytes.is_known())
    facts.emplace_back("bytes", text_of(bytes, Unit::bytes));
  if (!node.devices.empty()) facts.emplace_back("runs on", joined(node.devices, ", "));
  facts.insert(facts.end(), node.facts.begin(), node.facts.end());
  // Without an identity, a file has only the sums of the sampled calls.
  if (node.estimated && !report.profile.identity) return;
  for (const auto& [name, value] : node.metrics)
    facts.emplace_back(
        name, text_of({report.per_rank(value), report.paths[id].time.basis}, Unit::number));
}

}  // namespace

PathFacts facts_of(const ProgramReport& report, NodeId id) {
  PathFacts facts;
  if (id != kRoot) facts.emplace_back("kind", name_of(report.tree[id].kind));
  if (const SourceList& sources = report.sources.of(id); !sources.empty())
    facts.emplace_back("source", text_of(sources));
  for (const auto add : {add_time_facts, add_idle_facts, add_rank_facts, add_tools_facts})
    add(facts, report, id);
  return facts;
}

}  // namespace kp
