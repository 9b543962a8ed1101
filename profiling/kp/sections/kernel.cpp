#include "sections/kernel.hpp"

#include <algorithm>
#include <set>

#include "figures/functions.hpp"
#include "figures/gpu_kernels.hpp"
#include "figures/kernel_source.hpp"
#include "figures/ranking.hpp"
#include "findings/rules.hpp"
#include "inputs/problems.hpp"
#include "render/names.hpp"
#include "sections/host_kernels.hpp"
#include "sections/plots.hpp"

namespace kp {
namespace {

Table caller_table(const ProgramReport& report, const std::vector<NodeId>& nodes) {
  Table table{"Called from",
              {{"time", Unit::time, true}, {"calls", Unit::count, true}, {"each", Unit::time}},
              "region: function <- callers"};
  for (const NodeId id : nodes) {
    const PathFigures& path = report.paths[id];
    const NodeId parent = report.tree[id].parent;
    const std::string region = parent == kRoot ? "top level" : report.path_of(parent);
    const std::string callers = callers_text(report, id);
    table.rows.push_back({{path.work, path.calls, path.each},
                          callers.empty() ? region : formatted("{}: {}", region, callers),
                          brief_text(report.sources.of(id))});
  }
  table.sort();
  return table;
}

Table trend_table(const Trend& trend) {
  constexpr std::size_t kRows = 8;
  Table table{
      trend.clock == Clock::device ? "Over the run, on the device" : "Over the run",
      {{"calls", Unit::count}, {"each", Unit::time}, {"least", Unit::time}, {"most", Unit::time}},
      "from"};
  const std::vector<std::size_t> filled = trend.series.filled();
  if (filled.empty()) return table;
  const std::size_t width = (filled.back() - filled.front()) / kRows + 1;
  for (std::size_t first = filled.front(); first <= filled.back(); first += width) {
    const CallSlice it = trend.series.sum(first, first + width);
    if (it.calls == 0) continue;
    table.rows.push_back(
        {{static_cast<double>(it.calls) / trend.ranks, it.each(), it.least, it.most},
         time_text(trend.series.start_of(first))});
  }
  return table;
}

std::string with_blanks_for_tabs(std::string_view text) {
  constexpr std::size_t kTab = 8;
  std::string out;
  for (const char letter : text)
    letter == '\t' ? out.append(kTab - width_of(out) % kTab, ' ') : out += letter;
  return out;
}

std::string listing_of(const std::vector<SourceExcerpt>& excerpts) {
  constexpr std::size_t kMostFiles = 5;
  constexpr std::size_t kLongestLine = 400;
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < std::min(excerpts.size(), kMostFiles); ++i) {
    const SourceExcerpt& excerpt = excerpts[i];
    if (i > 0) lines.emplace_back();
    lines.push_back(printable(excerpt.file));
    if (!excerpt.why_no_text.empty())
      lines.push_back(formatted("Its text is not shown, since {}.", excerpt.why_no_text));
    for (const SourceExcerpt::Line& it : excerpt.lines) {
      if (excerpt.why_no_text.empty() && &it != excerpt.lines.data() &&
          (&it - 1)->number + 1 < it.number)
        lines.emplace_back("          ...");
      lines.push_back(formatted(
          "{:>7} {:>5}  {}", it.share > 0 ? text_of({it.share, Basis::estimated}, Unit::share) : "",
          it.number, printable(with_blanks_for_tabs(it.text.substr(0, kLongestLine)))));
    }
  }
  return joined(lines, "\n");
}

/// The parts of its samples that fall on no line of the user's.
std::string note_on_other_time(const ProgramReport& report, const Label& kernel) {
  if (const HotKernel* hot = report.samples_of(kernel)) {
    double elsewhere = 0;
    for (const HotLine& it : hot->lines)
      elsewhere += it.source && it.source->has_line() ? 0 : it.time;
    return elsewhere < hot->cpu_time / 100
               ? ""
               : formatted("Another {} is on no line of yours, as in Kokkos's own loops.",
                           percent_text(elsewhere / hot->cpu_time));
  }
  return kernel.clock == Clock::device || is_on_device(report.tree[kernel.node])
             ? "A GPU's time is not divided by line."
         : report.hot_spots.is_sampled
             ? "It has too few samples to give its lines shares."
             : "`kp run --counters` gives a verdict, and each line's share.";
}

void show_findings_at(Document& out, const Analysis& report, const std::vector<NodeId>& nodes) {
  for (const Finding& finding : report.found.findings) {
    const auto place = std::find_if(finding.places.begin(), finding.places.end(), [&](auto& it) {
      return std::binary_search(nodes.begin(), nodes.end(), it.node);
    });
    if (place == finding.places.end()) continue;
    out.add(Text::alert, formatted("{}: {}.", finding.title, place->evidence), 2);
    out.add(Text::aside, finding.cure, 5);
  }
}

}  // namespace

std::string callers_text(const ProgramReport& report, NodeId id) {
  constexpr std::size_t kMostCallers = 4;
  const CodeProfile& code = report.profile.code;
  std::vector<std::string> names;
  double longest = -1;
  for (const auto& [site, times] : code.sites_of(id)) {
    const SourcePlace* place = report.sources.of_stack(site.stack);
    if (place == nullptr || times.time <= longest) continue;
    longest = times.time;
    names = callers_on(code.code, site.stack, *place);
  }
  std::reverse(names.begin(), names.end());
  names.resize(std::min(names.size(), kMostCallers));
  return joined(names, " <- ");
}

std::vector<const Label*> kernels_named(const ProgramReport& report, const std::string& name) {
  std::vector<const Label*> exact;
  std::vector<const Label*> partial;
  std::set<std::string_view> distinct;
  std::vector<std::string> names;
  for (const Label& it : report.kernels) {
    if (it.name == name || it.shown_name == name) exact.push_back(&it);
    if (!contains(lower_case(it.name + '\n' + it.shown_name), lower_case(trimmed(name)))) continue;
    partial.push_back(&it);
    if (distinct.insert(it.shown_name).second && names.size() < 10)
      names.push_back(in_quotes(it.shown_name));
  }
  if (exact.empty() && distinct.size() > 1)
    fail("--kernel is {}, which is part of the names of {} kernels: {}{}", in_quotes(name),
         distinct.size(), joined(names, ", "), distinct.size() > names.size() ? " and more" : "");
  return exact.empty() ? partial : exact;
}

void show_kernel(Document& out, const Analysis& report, const Label& kernel) {
  const std::vector<NodeId> nodes = nodes_of(report, kernel);
  out.add(Text::title, kernel.shown_name);
  out.section("kernel", "");
  out.add(Text::paragraph,
          formatted("A parallel_{} on {}: {} x {}, or {} and {} of the run of {}.",
                    name_of(kernel.kind), joined(report.tree[kernel.node].devices, ", "),
                    count_text(kernel.calls), text_of(kernel.each, Unit::time),
                    text_of(kernel.work, Unit::time), text_of(kernel.work_share, Unit::share),
                    report.program.name));
  if (const std::string text = note_on_cores(report); !text.empty()) out.add(Text::alert, text);
  show_findings_at(out, report, nodes);
  if (const std::optional<HostKernelFigures> host = host_kernel_of(report, kernel)) {
    out.add(Text::heading, "What limits it");
    for (const auto& [name, text] : verdict_facts(report, *host))
      out.add(Text::paragraph, formatted("{}: {}", name, text), 2);
    out.add(touched_view_table({*host}, false));
  }
  show_gpu_kernel(out, report, kernel, nodes);
  out.add(caller_table(report, nodes));
  if (const auto trend = report.trends.find(kernel.node); trend != report.trends.end()) {
    out.figure([&](JsonWriter& json) {
      json.key("plot").object([&] { write_page_plot(json, trend_plot(report, kernel.node)); });
    });
    out.add_whole(trend_table(trend->second));
  }
  out.add(Text::heading, "Source");
  const std::string listing = listing_of(excerpts_of(report, kernel, out.may_hold_source()));
  if (!listing.empty()) out.add(Text::listing, listing);
  const std::string note = listing.empty() && !report.sources.advice().empty()
                               ? report.sources.advice()
                               : note_on_other_time(report, kernel);
  if (!note.empty()) out.add(Text::aside, note, 2);
}

KernelDetails::KernelDetails(const ProgramReport& report, const Label& kernel, bool with_source) {
  if (const std::optional<HostKernelFigures> host = host_kernel_of(report, kernel))
    facts = verdict_facts(report, *host);
  // Without the text, the table of hot lines has all that it would hold.
  if (with_source) listing = listing_of(excerpts_of(report, kernel, true));
}

}  // namespace kp
