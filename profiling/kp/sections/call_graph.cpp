// The page gets its figures as text, from the same tables as the terminal.
#include <algorithm>

#include "figures/gpu_kernels.hpp"
#include "figures/rank_maps.hpp"
#include "figures/ranking.hpp"
#include "findings/findings.hpp"
#include "findings/savings.hpp"
#include "render/page.hpp"
#include "render/page/page_files.hpp"
#include "sections/gpu.hpp"
#include "sections/notes.hpp"
#include "sections/tables.hpp"
#include "sections/views.hpp"
#include "studies/hang.hpp"

namespace kp {
namespace {

constexpr std::size_t kMostLinks = 8;
constexpr std::size_t kMostTrendPlots = 6;

std::vector<NodeId> nodes_of(const Finding& finding) {
  std::vector<NodeId> nodes;
  for (const Place& place : finding.places) {
    if (nodes.size() < kMostLinks && std::count(nodes.begin(), nodes.end(), place.node) == 0)
      nodes.push_back(place.node);
  }
  return nodes;
}

class PageWriter {
 public:
  explicit PageWriter(const ProgramReport& report) : report_(report) {}

  std::string write() {
    const Findings found = findings_in(report_);
    json_.object([&] {
      json_.field("command", joined(report_.program.command, " "));
      json_.key("headline").array(headline_of(report_)).key("notes").array(notes());
      account();
      findings("findings", found.findings);
      findings("remarks", found.remarks);
      json_.key("graph").object([&] { graph(found); });
      json_.key("trends").array(trends(found));
      tables("kernels", {kernel_table(report_)});
      json_.field("sourceAdvice", report_.sources.advice());
      tables("gpu", gpu_tables(report_));
      write_roofline(json_, report_);
      tables("regions", {region_table(report_)});
      tables("regionsByRank", {region_rank_table(report_)});
      memory();
      copies();
      tables("hot", {hot_function_table(report_).cut(200), other_threads_table(report_).cut(200),
                     hot_line_table(report_).cut(200), thread_share_table(report_)});
      tables("further", further_tables(report_));
      tables("mpi", {mpi_table(report_), mpi_size_table(report_)});
      tables("peers", {peer_table(report_, 1000)});
      json_.key("rankMaps").object([&] { rank_maps(RankMaps(report_)); });
      tables("ranks", {rank_table(report_)});
    });
    return json_.take();
  }

 private:
  std::vector<std::string> notes() const {
    std::vector<std::string> all = words_on(report_.endings);
    all.insert(all.end(), report_.notes.begin(), report_.notes.end());
    if (!report_.program.positions.empty()) {
      const HangAnalysis hang(report_.program);
      all.push_back("Where the ranks were: " + joined(hang.groups, "; ") + ". " + hang.verdict);
    }
    for (std::string& note : all) note = printable(note);
    return all;
  }

  void account() {
    json_.key("account").objects(kParts, [&](const PartName& name) {
      json_.field("key", name.key).field("phrase", name.phrase);
      json_.field("share", report_.account_shares[name.part].value);
    });
  }

  void findings(std::string_view key, const std::vector<Finding>& all) {
    json_.key(key).objects(all, [&](const Finding& it) {
      json_.field("title", it.title)
          .field("stake", it.stake)
          .field("evidence", it.evidence)
          .field("source", printable(it.source))
          .field("cure", it.cure);
      json_.key("nodes").array(nodes_of(it));
    });
  }

  /// The series that findings are about, and then the longest.
  std::vector<NodeId> trends(const Findings& found) const {
    std::vector<NodeId> chosen;
    const auto add = [&](NodeId id) {
      if (report_.trends.count(id) != 0 && std::count(chosen.begin(), chosen.end(), id) == 0)
        chosen.push_back(id);
    };
    for (const Finding& finding : found.findings) {
      if (finding.id != "drift" && finding.id != "slow-steps") continue;
      for (NodeId id = finding.places[0].node; id != kRoot; id = report_.tree[id].parent) add(id);
    }
    std::vector<NodeId> longest;
    for (const auto& [id, trend] : report_.trends) {
      if (trend.series.filled().size() >= 5) longest.push_back(id);
    }
    sort_largest_first(longest, [&](NodeId id) { return report_.paths[id].work.value; });
    for (const NodeId id : longest) add(id);
    chosen.resize(std::min(chosen.size(), kMostTrendPlots));
    return chosen;
  }

  /// The parts that have any of `whole`.
  void parts(std::string_view key, const Account& account, double whole) {
    json_.key(key).array(kParts, [&](const PartName& name) {
      const Amount& time = account[name.part];
      if (time.value <= 0) return;
      json_.object([&] {
        json_.field("key", name.key).field("share", time.over(whole).value);
        json_.field("phrase", formatted("{} {}", text_of(time, Unit::time), name.phrase));
      });
    });
  }

  void details(NodeId id) {
    write_page_facts(json_, facts_of(report_, id));
    if (holds_host_work(report_.tree[id]))
      parts("account", report_.paths[id].account, report_.paths[id].time.value);
    if (report_.trends.count(id) != 0)
      json_.key("plot").object([&] { write_page_plot(json_, trend_plot(report_, id)); });
  }

  void graph(const Findings& found) {
    const std::vector<PathFigures>& paths = report_.paths;
    const auto with_calls = [&](NodeId id, const Amount& time, const Amount& share) {
      return formatted("{} ({}), calls: {}", text_of(time, Unit::time), text_of(share, Unit::share),
                       count_text(paths[id].calls));
    };
    PageGraph page{"Where the time goes",
                   "Time on the",
                   {{report_.has_device_times() ? "host" : "time", report_.whole_time,
                     [&](NodeId id) { return paths[id].host_extent; },
                     [&](NodeId id) { return with_calls(id, paths[id].time, paths[id].share); }}},
                   {{"other", "region"},
                    {"kernels", "kernel"},
                    {"copies", "copy"},
                    {"mpi_wait", "MPI or other call"},
                    {"device_wait", "fence or mark"}},
                   {},
                   [&](NodeId id) {
                     const Kind kind = report_.tree[id].kind;
                     const std::size_t style = holds_host_work(report_.tree[id]) ? 0
                                               : is_kernel(kind)                 ? 1
                                               : kind == Kind::copy              ? 2
                                               : kind == Kind::call              ? 3
                                                                                 : 4;
                     return PageGraph::Frame{report_.tree[id].parent, style,
                                             id == kRoot ? "whole run" : report_.name_of(id)};
                   },
                   [&](NodeId id) { details(id); }};
    if (report_.has_device_times()) {
      page.measures.push_back({"device", report_.whole_time,
                               [&](NodeId id) { return paths[id].device_time; },
                               [&](NodeId id) {
                                 const Amount time = paths[id].on_device();
                                 return with_calls(id, time, {paths[id].device_share, time.basis});
                               }});
    }
    for (const PathFigures& path : paths) page.weights.push_back(path.weight);
    for (const std::vector<Finding>* all : {&found.findings, &found.remarks}) {
      for (const Finding& finding : *all) {
        for (const NodeId id : nodes_of(finding)) page.always_detailed.push_back(id);
      }
    }
    write_page_graph(json_, page);
  }

  void tables(std::string_view key, const std::vector<Table>& all) {
    json_.key(key).array(all, [&](const Table& it) {
      if (!it.rows.empty()) json_.object([&] { write_page_table(json_, it); });
    });
  }

  void memory() {
    json_.field("memory", printable(memory_headline_of(report_)));
    json_.key("spaces").array(report_.profile.spaces, [&](const SpaceProfile& space) {
      if (space.peak.bytes > 0) json_.object([&] { chart_and_views(space); });
    });
    tables("leaks", {leak_table(report_)});
  }

  void chart_and_views(const SpaceProfile& space) {
    json_.key("plot").object([&] { write_page_plot(json_, memory_plot(report_, space)); });
    json_.key("views").object([&] { write_page_table(json_, peak_table(report_, space)); });
  }

  void copies() {
    json_.key("transfers").array(report_.directions, [&](const CopyDirection& it) {
      if (it.type != CopyType::transfer) return;
      json_.object([&] {
        json_.field("from", printable(it.from_space))
            .field("to", printable(it.to_space))
            .field("bytes", bytes_text(it.bytes));
      });
    });
    tables("copies", {copy_direction_table(report_), copy_caller_table(report_)});
  }

  void rank_maps(const RankMaps& maps) {
    double longest = 0;
    double most_bytes = 0;
    for (const RankGroup& group : maps.groups) longest = std::max(longest, group.time);
    for (const Exchange& exchange : maps.exchanges)
      most_bytes = std::max(most_bytes, exchange.bytes);
    json_.field("legend",
                report_.profile.has_mpi
                    ? "Each bar is in kernels, waiting in MPI, in MPI's transfers, and elsewhere, "
                      "which here includes copies."
                    : "Each bar is in kernels and elsewhere, which here includes copies and MPI.");
    json_.field(
        "scale",
        formatted("Rows send to columns. The strongest colour is {}.{}", bytes_text(most_bytes),
                  maps.bytes_to_others > 0
                      ? formatted(" A further {} went to peers that are not named.",
                                  bytes_text(maps.bytes_to_others))
                      : ""));
    json_.key("groups").objects(maps.groups, [&](const RankGroup& group) {
      json_.field("name", group.name).field("width", Amount{group.time}.over(longest).value);
      parts("parts", group.account, group.time);
    });
    json_.key("exchanges").objects(maps.exchanges, [&](const Exchange& it) {
      json_.field("from", it.from)
          .field("to", it.to)
          .field("strength", Amount{it.bytes}.over(most_bytes).value);
      json_.field("text", formatted("{} to {}: {} in {} messages", maps.groups[it.from].name,
                                    maps.groups[it.to].name, bytes_text(it.bytes),
                                    count_text(it.messages)));
    });
  }

  const ProgramReport& report_;
  JsonWriter json_;
};

}  // namespace

std::string page_data_of(const ProgramReport& report) { return PageWriter(report).write(); }

std::string html_view(const std::vector<std::string>& programs) {
  std::string page = replace_all(kPageHtml, "/*STYLE*/", kPageStyle);
  page = replace_all(page, "/*SCRIPT*/", kPageScript);
  // With no `<` in it, the data cannot end its element or start a comment.
  return replace_all(page, "/*DATA*/",
                     replace_all('[' + joined(programs, ",") + ']', "<", "\\u003c"));
}

bool is_a_page(std::string_view text) {
  return starts_with(text, "<!doctype html>") &&
         contains(text, "<title>Kokkos Tools report</title>");
}

}  // namespace kp
