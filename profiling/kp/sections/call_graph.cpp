// The page's flame graph, with what there is to say of each path, and its plots over the run.
#include <algorithm>

#include "figures/chains.hpp"
#include "figures/mpi_time.hpp"
#include "figures/ranking.hpp"
#include "findings/savings.hpp"
#include "render/page.hpp"
#include "sections/kernel.hpp"
#include "sections/plots.hpp"
#include "sections/sections.hpp"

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
  if (path.device_time.value > 0) {
    facts.emplace_back("on the device",
                       formatted("{} ({} of the run)", text_of(path.device_time, Unit::time),
                                 text_of(path.device_share, Unit::share)));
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

void add_rank_facts(PathFacts& facts, const ProgramReport& report, NodeId id) {
  if (!report.has_ranks()) return;
  const PathFigures& path = report.paths[id];
  facts.emplace_back(
      "by rank",
      formatted("least {}; greatest {}, on rank {}", text_of(path.least_on_a_rank, Unit::time),
                text_of(path.most_on_a_rank, Unit::time), *Cell::index(path.slowest_rank).text));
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
  for (const auto& [key, value] : report.paths[id].measured.all()) {
    const Measure& measure = report.profile.measures.at(key);
    facts.emplace_back(measure.heading, text_of(value, measure.unit));
  }
}

using KernelsByLabel = std::map<std::pair<Kind, std::string_view>, KernelDetails>;

KernelsByLabel details_of_kernels(const ProgramReport& report, bool with_source) {
  constexpr std::size_t kMostKernels = 50;
  KernelsByLabel all;
  for (const Label& it : report.kernels) {
    if (all.size() < kMostKernels) all.try_emplace({it.kind, it.name}, report, it, with_source);
  }
  return all;
}

void write_details(JsonWriter& json, const ProgramReport& report, NodeId id,
                   const KernelsByLabel& kernels) {
  PathFacts facts;
  if (id != kRoot) facts.emplace_back("kind", name_of(report.tree[id].kind));
  if (const SourceList& sources = report.sources.of(id); !sources.empty())
    facts.emplace_back("source", text_of(sources));
  for (const auto add : {add_time_facts, add_rank_facts, add_tools_facts}) add(facts, report, id);
  if (const std::string callers = callers_text(report, id); !callers.empty())
    facts.emplace_back("called from", callers);
  if (const auto it = kernels.find({report.tree[id].kind, report.tree[id].name});
      it != kernels.end()) {
    facts.insert(facts.end(), it->second.facts.begin(), it->second.facts.end());
    if (!it->second.listing.empty()) json.field("listing", it->second.listing);
  }
  write_page_facts(json, facts);
  if (holds_host_work(report.tree[id]))
    write_parts(json, "account", report.paths[id].account, report.paths[id].time.value);
  if (report.trends.count(id) != 0)
    json.key("plot").object([&] { write_page_plot(json, trend_plot(report, id)); });
}

/// The series that findings are about, and then the longest.
std::vector<NodeId> telling_trends(const Analysis& report) {
  constexpr std::size_t kMostTrendPlots = 6;
  std::vector<NodeId> chosen;
  std::vector<bool> passes_on(report.tree.size());  // To an inner region, whose plot is the same.
  for (const auto& [id, trend] : report.trends) {
    const Node& outer = report.tree[report.tree[id].parent];
    if (continues_chain(outer.kind, outer.time, report.tree[id].kind, report.tree[id].time) &&
        outer.calls == report.tree[id].calls)
      passes_on[report.tree[id].parent] = true;
  }
  const auto add = [&](NodeId id) {
    if (report.trends.count(id) != 0 && !passes_on[id] &&
        std::count(chosen.begin(), chosen.end(), id) == 0)
      chosen.push_back(id);
  };
  for (const Finding& finding : report.found.findings) {
    if (finding.id != "drift" && finding.id != "slow-steps") continue;
    for (NodeId id = finding.places[0].node; id != kRoot; id = report.tree[id].parent) add(id);
  }
  std::vector<NodeId> longest;
  for (const auto& [id, trend] : report.trends) {
    if (trend.series.filled().size() >= 5) longest.push_back(id);
  }
  sort_largest_first(longest, [&](NodeId id) { return report.paths[id].work.value; });
  for (const NodeId id : longest) add(id);
  chosen.resize(std::min(chosen.size(), kMostTrendPlots));
  return chosen;
}

void write_graph(JsonWriter& json, const Analysis& report, bool with_source) {
  const KernelsByLabel kernels = details_of_kernels(report, with_source);
  const std::vector<PathFigures>& paths = report.paths;
  const auto with_calls = [&](NodeId id, const Amount& time, const Amount& share) {
    return formatted("{} ({}), calls: {}", text_of(time, Unit::time), text_of(share, Unit::share),
                     count_text(paths[id].calls));
  };
  PageGraph page{"Where the time goes",
                 "Time on the",
                 {{report.has_device_times() ? "host" : "time", report.whole_time,
                   [&](NodeId id) { return paths[id].host_extent; },
                   [&](NodeId id) { return with_calls(id, paths[id].time, paths[id].share); }}},
                 {{"other", "region"},
                  {"kernels", "kernel"},
                  {"copies", "copy"},
                  {"mpi_wait", "MPI or other call"},
                  {"device_wait", "fence or mark"}},
                 {},
                 [&](NodeId id) {
                   const Kind kind = report.tree[id].kind;
                   const std::size_t style = holds_host_work(report.tree[id]) ? 0
                                             : is_kernel(kind)                ? 1
                                             : kind == Kind::copy             ? 2
                                             : kind == Kind::call             ? 3
                                                                              : 4;
                   return PageGraph::Frame{report.tree[id].parent, style,
                                           id == kRoot ? "whole run" : report.name_of(id)};
                 },
                 [&](NodeId id) { write_details(json, report, id, kernels); }};
  if (report.has_device_times()) {
    page.measures.push_back(
        {"device", report.whole_time, [&](NodeId id) { return paths[id].device_time.value; },
         [&](NodeId id) { return with_calls(id, paths[id].device_time, paths[id].device_share); }});
  }
  for (const PathFigures& path : paths) page.weights.push_back(path.weight);
  for (const std::vector<Finding>* all : {&report.found.findings, &report.found.remarks}) {
    for (const Finding& finding : *all) {
      for (const NodeId id : finding.first_nodes()) page.always_detailed.push_back(id);
    }
  }
  write_page_graph(json, page);
}

}  // namespace

void show_call_graph(Document& out, const Analysis& report) {
  if (!out.is_page()) return;
  out.figure([&](JsonWriter& json) {
    json.key("graph").object([&] { write_graph(json, report, out.may_hold_source()); });
  });
  const std::vector<NodeId> trends = telling_trends(report);
  if (trends.empty()) return;
  out.add(Text::aside,
          "The line is the mean time per call, and the band goes from the quickest call to the "
          "slowest. Spikes are cut off at the top.");
  out.figure([&](JsonWriter& json) { json.key("trends").array(trends); });
}

}  // namespace kp
