#include <algorithm>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "views/names.hpp"
#include "views/units.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

using Style = Terminal::Style;

class TextView {
 public:
  TextView(Terminal& terminal, const Overview& overview)
      : out_(terminal),
        overview_(overview),
        profile_(overview.profile),
        has_ranks_(profile_.ranks.size() > 1) {}

  void headline(std::size_t most_notes) {
    out_.paragraph(shortened(joined(profile_.command, " "), out_.width()), Style::bold);
    const std::string ranks =
        has_ranks_ ? formatted(" on {} ranks (figures are means per rank)", profile_.ranks.size())
                   : "";
    const double kernels = overview_.share_of_run(overview_.kernel_time);
    const double copies = overview_.share_of_run(overview_.copy_time);
    out_.paragraph(formatted(
        "{}{}: {} {} kernels, {} in copies, {} elsewhere", time(profile_.tree[kRoot].time), ranks,
        percent_text(kernels), overview_.has_device_times() ? "of host time launching" : "in",
        percent_text(copies), percent_text(std::max(1 - kernels - copies, 0.0))));
    for (const auto& [name, device] : profile_.devices) {
      out_.paragraph(
          formatted("{}: busy {}, idle {} ({} of the time between its first and last work)", name,
                    time(device.busy), time(device.span - device.busy),
                    percent_text(1 - ratio(device.busy, device.span))));
    }
    const std::vector<std::string>& notes = overview_.notes;
    for (std::size_t i = 0; i < std::min(notes.size(), most_notes); ++i)
      out_.paragraph(notes[i], Style::alert);
  }

  void findings(std::size_t most) {
    const std::vector<Finding> all = findings_in(overview_);
    out_.heading(all.empty()         ? "Findings: none"
                 : all.size() > most ? formatted("Findings ({} of {})", most, all.size())
                                     : "Findings");
    for (std::size_t i = 0; i < std::min(all.size(), most); ++i) {
      out_.paragraph(formatted("{}. {}: {}", i + 1, all[i].title, stake_text(all[i], overview_)),
                     Style::alert, 2);
      out_.paragraph(all[i].evidence, Style::plain, 5);
      out_.paragraph(all[i].cure, Style::faint, 5);
    }
  }

  void labels(std::string_view what, const std::vector<NodeId>& ids, std::size_t most) {
    if (ids.empty()) return;
    Table table{{"time", "share", "calls", "each", std::string(what)}};
    if (overview_.has_device_times())
      table.headings = {"device", "share", "calls", "each", "host", std::string(what)};
    for (const NodeId id : ids) {
      const Node& node = overview_.labels[id];
      const double work = overview_.has_device_times() ? node.device.time : node.time;
      Table::Row row{{overview_.has_device_times() ? time(work) : host_time(node), share(work),
                      count(node.calls),
                      node.never_sampled() && work == 0
                          ? "?"
                          : time_text(ratio(work, static_cast<double>(node.calls)))},
                     node.name};
      if (overview_.has_device_times()) row.figures.push_back(host_time(node));
      table.rows.push_back(std::move(row));
    }
    out_.heading(formatted("Top {}s", what));
    out_.table(std::move(table), most);
  }

  void tree(std::size_t most) {
    const CallTree& nodes = profile_.tree;
    const auto weight = [&](NodeId id) {
      return std::max(nodes[id].time, overview_.device_times[id]);
    };
    // The cut-off rises until the rows fit, so that no large branch falls off the end.
    std::vector<double> weights;
    for (NodeId id = 1; id < nodes.size(); ++id) weights.push_back(weight(id));
    std::sort(weights.rbegin(), weights.rend());
    const double least =
        std::max(weights.size() > most ? weights[most - 1] : 0, overview_.whole_time / 1000);

    Table table{{"time", "share", "self", "calls"}};
    if (overview_.has_device_times()) table.headings = {"host", "share", "self", "calls", "device"};
    if (has_ranks_) table.headings.insert(table.headings.end(), {"min", "max", "on rank"});
    table.headings.emplace_back("name");
    std::size_t depth = 0;
    nodes.walk(
        [&](NodeId id) {
          if (weight(id) < least && !nodes[id].never_sampled()) return false;
          table.rows.push_back({tree_figures(id),
                                formatted("{} [{}]", nodes[id].name, name_of(nodes[id].kind)),
                                2 * depth++});
          return true;
        },
        [&](NodeId) { --depth; });
    if (table.rows.empty()) return;
    out_.heading("Call tree");
    out_.table(std::move(table), most);
  }

  void memory_line() {
    std::vector<std::string> peaks;
    for (const SpaceProfile& space : profile_.spaces) {
      if (space.peak.bytes > 0)
        peaks.push_back(
            formatted("{} {}", bytes_text(static_cast<double>(space.peak.bytes)), space.name));
    }
    std::string text = "Peak memory: " + (peaks.empty() ? "no Views" : joined(peaks, ", "));
    for (const CopyDirection& it : overview_.directions)
      append(text, "; {} copied {} -> {}", bytes(it.bytes), it.from_space, it.to_space);
    out_.heading(text);
  }

  void memory(std::size_t most) {
    for (const SpaceProfile& space : profile_.spaces) {
      if (space.peak.bytes == 0) continue;
      const auto peak = static_cast<double>(space.peak.bytes);
      out_.heading(formatted("Memory in {}: peak {} after {}{}", space.name, bytes_text(peak),
                             time_text(space.peak.time),
                             has_ranks_ ? spread_text(space.rank_peak, bytes_text) : ""));
      Table table{{"bytes", "share", "count", "live at the peak"}};
      for (const ViewGroup& views : space.peak.views) {
        const auto size = static_cast<double>(views.bytes);
        table.rows.push_back({{bytes_text(size), percent_text(ratio(size, peak)),
                               count_text(static_cast<double>(views.count))},
                              located(views)});
      }
      out_.table(std::move(table), most);
    }
    Table leaks{{"bytes", "count", "allocation"}};
    for (const auto& [space, views] : overview_.leaks) {
      leaks.rows.push_back(
          {{bytes(views->bytes), count(views->count)}, space->name + ": " + located(*views)});
    }
    section("Never freed", std::move(leaks), most);
  }

  void copies(std::size_t most) {
    const auto row = [&](std::uint64_t size, std::uint64_t calls, double seconds,
                         std::string name) {
      return Table::Row{{bytes(size), count(calls), time(seconds),
                         bytes_text(ratio(static_cast<double>(size), seconds)) + "/s"},
                        std::move(name)};
    };
    Table directions{{"bytes", "calls", "time", "rate", "direction"}};
    for (const CopyDirection& it : overview_.directions) {
      directions.rows.push_back(
          row(it.bytes, it.calls, it.time, it.from_space + " -> " + it.to_space));
    }
    section("Copies by direction", std::move(directions), most);
    Table callers{{"bytes", "calls", "time", "rate", "source -> destination"}};
    for (const NodeId id : overview_.copies) {
      const Node& node = profile_.tree[id];
      callers.rows.push_back(row(node.bytes, node.calls, Overview::work_time(node),
                                 formatted("{} -> {}, in {}", node.copy->from_label,
                                           node.copy->to_label, overview_.path_of(node.parent))));
    }
    section("Copies by caller", std::move(callers), most);
  }

  void sections_and_metrics(std::size_t most) {
    Table sections{{"time", "calls", "section"}};
    for (const auto& [name, totals] : profile_.sections)
      sections.rows.push_back({{time(totals.time), count(totals.calls)}, name});
    section("Sections", std::move(sections), most);

    std::map<std::string, std::vector<std::pair<double, NodeId>>> metrics;
    for (NodeId id = kRoot; id < overview_.labels.size(); ++id) {
      for (const auto& [name, value] : overview_.labels[id].metrics)
        metrics[name].emplace_back(-value, id);
    }
    for (auto& [metric, values] : metrics) {
      std::sort(values.begin(), values.end());
      Table table{{"total", "name"}};
      for (const auto& [negated, id] : values) {
        table.rows.push_back({{three_digits(overview_.per_rank(-negated))},
                              id == kRoot ? "(whole run)" : overview_.labels[id].name});
      }
      section("Metric " + metric, std::move(table), most);
    }
  }

  void ranks() {
    if (!has_ranks_) return;
    Table table{{"min", "mean", "max", "on rank", "figure"}};
    const auto add = [&](const char* name, auto member, auto text) {
      Spread spread;
      for (const RankProfile& rank : profile_.ranks)
        spread.merge(Spread::of(static_cast<double>(rank.*member), rank.rank));
      const auto leader = std::find_if(profile_.ranks.begin(), profile_.ranks.end(),
                                       [&](const auto& it) { return it.rank == spread.max_rank; });
      table.rows.push_back({{text(spread.min), text(overview_.per_rank(spread.sum)),
                             text(spread.max), std::to_string(spread.max_rank)},
                            formatted("{} (on {})", name, leader->host)});
    };
    add("run time", &RankProfile::time, time_text);
    add("time in kernels", &RankProfile::kernel_time, time_text);
    add("process memory", &RankProfile::process_peak_bytes, bytes_text);
    section("Ranks", std::move(table), 3);
  }

 private:
  std::string time(double sum) const { return time_text(overview_.per_rank(sum)); }
  std::string bytes(std::uint64_t sum) const { return bytes_text(overview_.per_rank(sum)); }
  std::string count(std::uint64_t sum) const { return count_text(overview_.per_rank(sum)); }
  std::string share(double sum) const { return percent_text(overview_.share_of_run(sum)); }
  std::string host_time(const Node& node) const {
    return node.never_sampled() ? "?" : (node.estimated ? "~" : "") + time(node.time);
  }

  std::string located(const ViewGroup& views) const {
    const std::string name = overview_.name_of_views(views);
    return name == views.label && views.node != kRoot
               ? name + ", in " + overview_.path_of(views.node)
               : name;
  }

  std::string spread_text(const Spread& spread, std::string (*text)(double)) const {
    return formatted(" on rank {} (least {}, mean {})", spread.max_rank,
                     text(spread.min_over(profile_.ranks.size())),
                     text(overview_.per_rank(spread.sum)));
  }

  std::vector<std::string> tree_figures(NodeId id) const {
    const Node& node = profile_.tree[id];
    std::vector<std::string> figures{host_time(node), share(node.time),
                                     time(overview_.self_times[id]), count(node.calls)};
    if (overview_.has_device_times()) figures.push_back(time(overview_.device_times[id]));
    if (has_ranks_) {
      figures.insert(figures.end(),
                     {time_text(node.rank_time.min_over(profile_.ranks.size())),
                      time_text(node.rank_time.max), std::to_string(node.rank_time.max_rank)});
    }
    return figures;
  }

  void section(std::string_view heading, Table table, std::size_t most) {
    if (table.rows.empty()) return;
    out_.heading(heading);
    out_.table(std::move(table), most);
  }

  Terminal& out_;
  const Overview& overview_;
  const Profile& profile_;
  bool has_ranks_;
};

}  // namespace

std::string stake_text(const Finding& finding, const Overview& overview) {
  const double share = ratio(finding.seconds, overview.per_rank(overview.whole_time));
  if (finding.bytes > 0 && share < 0.01) return bytes_text(finding.bytes);
  return formatted("{}, {} of the run", time_text(finding.seconds),
                   percent_text(std::min(share, 1.0)));
}

void show_summary(Terminal& terminal, const Overview& overview) {
  TextView view(terminal, overview);
  view.headline(3);
  view.findings(3);
  view.labels("kernel", overview.kernels, 5);
  view.labels("region", overview.regions, 3);
  view.memory_line();
}

void show_report(Terminal& terminal, const Overview& overview, std::size_t rows) {
  TextView view(terminal, overview);
  view.headline(overview.notes.size());
  view.findings(SIZE_MAX);
  view.labels("kernel", overview.kernels, rows);
  view.labels("region", overview.regions, rows);
  view.tree(3 * rows);
  view.memory(rows);
  view.copies(rows);
  view.sections_and_metrics(rows);
  view.ranks();
}

}  // namespace kp
