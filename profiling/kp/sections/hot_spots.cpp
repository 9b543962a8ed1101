#include <algorithm>
#include <numeric>

#include "figures/ranking.hpp"
#include "render/names.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "sections/tables.hpp"

namespace kp {
namespace {

Amount from_samples(double value) { return {value, Amount::Basis::estimated}; }

Table function_table(const ProgramReport& report, std::string title,
                     const std::vector<HotFunction>& functions) {
  Table table{std::move(title),
              {{"time", Unit::time, true}, {"share", Unit::share, true}},
              "function <- callers"};
  for (const HotFunction& it : functions) {
    std::string name = it.name;
    std::string suffix(suffix_for(it.activity));
    if (it.node != kRoot) suffix += ", in " + shortened(report.name_of(it.node), 24);
    for (const std::string& caller : it.callers) {
      // A terminal would shorten the row in its middle, and so join two names.
      if (name.size() + caller.size() + suffix.size() > 54 && &caller != it.callers.data()) break;
      name += " <- " + caller;
    }
    table.rows.push_back({{from_samples(it.time), from_samples(report.share_of_run(it.time))},
                          std::move(name),
                          std::move(suffix),
                          0,
                          0,
                          it.source ? it.source->text() : "",
                          it.node});
  }
  return table;
}

std::string sources_of_label(const ProgramReport& report, const Node& node) {
  for (const Label& label : report.kernels) {
    if (label.kind == node.kind && label.name == node.name) return brief_text(label.sources);
  }
  return {};
}

}  // namespace

Table hot_function_table(const ProgramReport& report) {
  return function_table(report, "Hot functions outside kernels", report.hot_spots.functions);
}

Table other_threads_table(const ProgramReport& report) {
  return function_table(report, "Hot functions outside kernels, on other threads",
                        report.hot_spots.functions_of_other_threads);
}

Table hot_line_table(const ProgramReport& report) {
  Table table{"Hot lines in host kernels",
              {{"CPU time", Unit::time, true}, {"of kernel", Unit::share}},
              "kernel",
              {},
              true};
  for (const HotKernel& kernel : report.hot_spots.kernels) {
    for (const HotLine& line : kernel.lines) {
      table.rows.push_back(
          {{from_samples(line.time), from_samples(ratio(line.time, kernel.cpu_time))},
           report.name_of(kernel.node),
           line.callee.empty() ? "" : " -> " + shortened(line.callee, 24),
           0,
           0,
           line.source ? line.source->text() : "",
           kernel.node});
    }
  }
  sort_largest_first(table.rows, [](const Table::Row& row) { return row.figures[0].value; });
  return table;
}

Table thread_share_table(const ProgramReport& report) {
  Table table{"The threads' shares of the work in host kernels",
              {{"time", Unit::time, true},
               {"least", Unit::share},
               {"most", Unit::share},
               {"on thread", Unit::rank},
               {"not working", Unit::share}},
              "kernel",
              {},
              true};
  constexpr double kFewestSamples = 20;
  for (const HotKernel& kernel : report.hot_spots.kernels) {
    const std::vector<double>& work = kernel.work_by_thread;
    const double all = std::accumulate(work.begin(), work.end(), 0.0);
    const auto threads = static_cast<double>(work.size());
    const double period = report.per_rank(report.profile.code.sample_period);
    if (work.size() < 2 || kernel.time < kFewestSamples * period) continue;
    const auto most = std::max_element(work.begin(), work.end());
    table.rows.push_back({{{kernel.time},
                           from_samples(ratio(*std::min_element(work.begin(), work.end()), all)),
                           from_samples(ratio(*most, all)),
                           {static_cast<double>(most - work.begin())},
                           from_samples(std::max(1 - ratio(all, threads * kernel.time), 0.0))},
                          report.name_of(kernel.node),
                          "",
                          0,
                          0,
                          sources_of_label(report, report.tree[kernel.node]),
                          kernel.node});
  }
  return table;
}

}  // namespace kp
