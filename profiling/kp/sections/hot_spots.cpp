#include <algorithm>
#include <numeric>

#include "render/names.hpp"
#include "runtime/base/clock.hpp"
#include "sections/json_parts.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

Amount from_samples(double value) { return {value, Basis::estimated}; }

Table function_table(const ProgramReport& report, std::string title,
                     const std::vector<HotFunction>& functions) {
  Table table{std::move(title),
              {{"time", Unit::time, true}, {"+/-", Unit::time}, {"share", Unit::share, true}},
              "function <- callers",
              {},
              false,
              true};
  for (const HotFunction& it : functions) {
    std::string name = it.name;
    std::string suffix(suffix_for(it.activity));
    if (it.node != kRoot) suffix += ", in " + shortened(report.name_of(it.node), 24);
    for (const std::string& caller : it.callers) {
      // A terminal would shorten the row in its middle, and so join two names.
      if (name.size() + caller.size() + suffix.size() > 45 && &caller != it.callers.data()) break;
      name += " <- " + caller;
    }
    table.rows.push_back({{from_samples(it.time), report.hot_spots.margin_of(it.time),
                           from_samples(report.share_of_run(it.time))},
                          std::move(name),
                          it.source ? it.source->text() : "",
                          it.node,
                          std::move(suffix)});
  }
  return table;
}

std::string sources_of_label(const ProgramReport& report, const Node& node) {
  for (const Label& label : report.kernels) {
    if (label.kind == node.kind && label.name == node.name) return brief_text(label.sources);
  }
  return {};
}

Table hot_line_table(const ProgramReport& report) {
  Table table{"Hot lines in host kernels",
              {{"CPU time", Unit::time, true}, {"+/-", Unit::time}, {"of kernel", Unit::share}},
              "kernel",
              {},
              true,
              true};
  for (const HotKernel& kernel : report.hot_spots.kernels) {
    for (const HotLine& line : kernel.lines) {
      table.rows.push_back({{from_samples(line.time), report.hot_spots.margin_of(line.time),
                             report.hot_spots.can_divide(kernel.cpu_time)
                                 ? from_samples(ratio(line.time, kernel.cpu_time))
                                 : kNoFigure},
                            report.name_of(kernel.node),
                            line.source ? line.source->text() : "",
                            kernel.node,
                            line.callee.empty() ? "" : " -> " + shortened(line.callee, 24)});
    }
  }
  table.sort();
  return table;
}

/// Of the kernels that have enough samples to tell.
Table thread_share_table(const ProgramReport& report) {
  Table table{"The threads' shares of the work in host kernels",
              {{"time", Unit::time, true},
               {"least", Unit::share},
               {"most", Unit::share},
               {"+/-", Unit::share},
               {"on thread"},
               {"not working", Unit::share}},
              "kernel",
              {},
              true,
              true};
  for (const HotKernel& kernel : report.hot_spots.kernels) {
    const std::vector<double>& work = kernel.work_by_thread;
    const double all = std::accumulate(work.begin(), work.end(), 0.0);
    const auto threads = static_cast<double>(work.size());
    if (work.size() < 2 || !report.hot_spots.can_divide(all / threads)) continue;
    const auto most = std::max_element(work.begin(), work.end());
    table.rows.push_back(
        {{{kernel.time},
          from_samples(ratio(*std::min_element(work.begin(), work.end()), all)),
          from_samples(ratio(*most, all)),
          report.hot_spots.margin_of(*most * std::max(1 - *most / all, 1 / threads)) / all,
          Cell::index({static_cast<double>(most - work.begin())}),
          from_samples(std::max(1 - ratio(all, threads * kernel.time), 0.0))},
         report.name_of(kernel.node),
         sources_of_label(report, report.tree[kernel.node]),
         kernel.node});
  }
  return table;
}

void write_source(JsonWriter& json, const std::optional<SourcePlace>& place) {
  write_sources(json, place ? SourceList{*place} : SourceList{});
}

}  // namespace

void show_hot_spots(Document& out, const Analysis& report) {
  const HotSpots& spots = report.hot_spots;
  out.add(function_table(report, "Hot functions outside kernels", spots.functions), 4);
  out.add(function_table(report, "Hot functions outside kernels, on other threads",
                         spots.functions_of_other_threads));
  out.add(hot_line_table(report));
  out.add(thread_share_table(report));
}

void write_hot_spots(JsonWriter& json, const Analysis& report) {
  const HotSpots& spots = report.hot_spots;
  const auto write_function = [&](const HotFunction& it) {
    json.field("name", it.name).field("path", report.path_of(it.node)).field("node", it.node);
    json.field("activity", kActivityNames.at(static_cast<std::size_t>(it.activity)));
    json.field("time", it.time).field("share", report.share_of_run(it.time));
    write_source(json.key("callers").array(it.callers), it.source);
  };
  json.key("hotspots");
  if (!spots.is_sampled) return static_cast<void>(json.null());
  json.object([&] {
    json.key("functions").objects(spots.functions, write_function);
    json.key("other_threads").objects(spots.functions_of_other_threads, write_function);
    json.key("kernels").objects(spots.kernels, [&](const HotKernel& kernel) {
      json.field("name", report.tree[kernel.node].name).field("cpu_time", kernel.cpu_time);
      json.key("work_by_thread").array(kernel.work_by_thread);
      json.key("lines").objects(kernel.lines, [&](const HotLine& it) {
        write_source(json.field("cpu_time", it.time).field("callee", it.callee), it.source);
      });
    });
  });
}

}  // namespace kp
