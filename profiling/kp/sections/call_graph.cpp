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

/// Empty in a run that has only one.
std::string on_clock(const ProgramReport& report, Clock clock) {
  return report.has_device_times() ? formatted(" on the {}", name_of(clock)) : "";
}

std::string time_and_share(const Amount& time, const Amount& share, const Amount& margin) {
  std::string text =
      formatted("{} ({} of the run)", text_of(time, Unit::time), text_of(share, Unit::share));
  if (time.basis == Basis::estimated) append(text, ", +/- {}", text_of(margin, Unit::time));
  return text;
}

void add_time_facts(PathFacts& facts, const ProgramReport& report, NodeId id) {
  const Node& node = report.tree[id];
  const PathFigures& path = report.paths[id];
  const auto add_device_time = [&] {
    facts.emplace_back("on the device",
                       time_and_share(path.device_time, path.device_share, path.device_margin));
  };
  if (path.clock == Clock::device) add_device_time();
  facts.emplace_back(report.has_device_times() ? "on the host" : "time",
                     time_and_share(path.time, path.share, path.margin));
  if (path.self.value != path.time.value)
    facts.emplace_back("self", text_of(path.self, Unit::time) + on_clock(report, Clock::host));
  if (path.clock == Clock::host && path.device_time.value > 0) add_device_time();
  if (id == kRoot) return;
  facts.emplace_back("calls", count_text(path.calls));
  if (path.calls <= 1) return;
  std::string each = text_of(path.each, Unit::time) + on_clock(report, path.clock);
  if (path.clock == Clock::host && node.timed.count > 1)
    append(each, ", from {} to {}", time_text(node.timed.min), time_text(node.timed.max));
  facts.emplace_back("each", each);
}

void add_rank_facts(PathFacts& facts, const ProgramReport& report, NodeId id) {
  if (!report.has_ranks()) return;
  const Node& node = report.tree[id];
  const PathFigures& path = report.paths[id];
  const std::size_t ranks = report.profile.ranks.size();
  // The ranks' device times leave out the children's, which a copy may have.
  const bool is_of_device = path.clock == Clock::device && path.device_self == path.work.value;
  const Spread& spread = is_of_device ? node.rank_device : node.rank_time;
  const Basis basis = (is_of_device ? path.device_time : path.time).basis;
  facts.emplace_back(
      "by rank" + on_clock(report, is_of_device ? Clock::device : Clock::host),
      formatted("least {}; greatest {}, on rank {}",
                text_of({spread.min_over(ranks), basis}, Unit::time),
                text_of({spread.max, basis}, Unit::time),
                *Cell::index(known_if(basis != Basis::unknown, spread.max_rank)).text));
  if (node.rank_time.ranks < ranks)
    facts.emplace_back("ranks", formatted("{} of {} have it", node.rank_time.ranks, ranks));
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
    write_parts(json, report, "account", report.paths[id].account, report.paths[id].time.value);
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

/// A kernel's or copy's own clock. For what holds them, that on which most of their time was.
std::vector<Clock> working_clocks(const ProgramReport& report) {
  std::vector<Clock> clocks(report.tree.size(), Clock::host);
  std::vector<double> in_host_kernels(report.tree.size());
  for (NodeId id = report.tree.size(); id-- > 0;) {
    const Node& node = report.tree[id];
    const PathFigures& path = report.paths[id];
    if (is_kernel(node.kind) && path.clock == Clock::host) in_host_kernels[id] = path.time.value;
    if (path.clock == Clock::device || path.device_time.value > in_host_kernels[id])
      clocks[id] = Clock::device;
    if (id != kRoot) in_host_kernels[node.parent] += in_host_kernels[id];
  }
  return clocks;
}

/// In the order of `Clock`.
std::vector<PageGraph::Measure> measures_of(const ProgramReport& report) {
  const auto text_on = [&report](Clock clock, Amount Figures::*time, Amount Figures::*share) {
    return [&report, time, share, on = on_clock(report, clock)](NodeId id) {
      const PathFigures& path = report.paths[id];
      return formatted("{} ({}){}, calls: {}", text_of(path.*time, Unit::time),
                       text_of(path.*share, Unit::share), on, count_text(path.calls));
    };
  };
  const auto host_extent = [&report](NodeId id) {
    const PathFigures& path = report.paths[id];
    const double tools = report.leaves_out_tools ? path.account[Part::tools].value : 0;
    return Amount{std::max(path.host_extent - tools, 0.0), path.share.basis};
  };
  if (!report.has_device_times()) {
    return {{"time", report.whole_time, "the run", host_extent,
             text_on(Clock::host, &Figures::time, &Figures::share)}};
  }
  return {{"host", report.whole_time, "the run, on the host", host_extent,
           text_on(Clock::host, &Figures::time, &Figures::share)},
          {"device", report.whole_time, "the run, on the device",
           [&report](NodeId id) { return report.paths[id].device_time; },
           text_on(Clock::device, &Figures::device_time, &Figures::device_share)}};
}

void write_graph(JsonWriter& json, const Analysis& report, bool with_source) {
  const KernelsByLabel kernels = details_of_kernels(report, with_source);
  const std::vector<Clock> clocks = working_clocks(report);
  PageGraph page{"Where the time goes",
                 "Time on the",
                 measures_of(report),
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
                                           id == kRoot ? "whole run" : report.name_of(id),
                                           static_cast<std::size_t>(clocks[id])};
                 },
                 [&](NodeId id) { write_details(json, report, id, kernels); }};
  for (const PathFigures& path : report.paths) page.weights.push_back(path.weight);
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
