// Kokkos's sections, and every measure that the profile declares.
#include <set>

#include "sections/json_parts.hpp"
#include "sections/sections.hpp"
#include "support/recording/measures.hpp"

namespace kp {
namespace {

Table table_of(const ProgramReport& report, const Declaration& measure) {
  constexpr std::array kHeadings{"total", "least", "greatest", "mean"};
  Table table{"Metric " + measure.key,
              {{kHeadings.at(static_cast<std::size_t>(measure.combine)), measure.unit}},
              "name"};
  if (measure.heading != measure.key) append(table.title, ": {}", measure.heading);
  table.is_by_label = true;
  const auto add = [&](const Figures& figures, const std::string& name, NodeId id) {
    if (figures.measured.all().count(measure.key) != 0)
      table.rows.push_back({{figures.measured.of(measure.key)}, name, "", id});
  };
  add(report.paths[kRoot], "(whole run)", kRoot);
  for (const std::vector<Label>* labels :
       {&report.regions, &report.kernels, &report.other_labels}) {
    for (const Label& label : *labels) add(label, label.shown_name, label.node);
  }
  table.sort();
  return table;
}

}  // namespace

void show_measurements(Document& out, const Analysis& report) {
  if (out.is_summary()) return;
  Table sections{"Sections", {{"time", Unit::time}, {"calls", Unit::count, true}}, "section"};
  for (const auto& [name, totals] : report.profile.sections)
    sections.rows.push_back({{report.per_rank(totals.time), report.per_rank(totals.calls)}, name});
  sections.sort();
  out.add(std::move(sections));

  // The GPU's section and the call tree have these.
  std::set<std::string> shown{key::kDeviceIdle};
  for (const Measure& measure : gpu_measures()) shown.insert(measure.key);
  Table of_the_run{"Metrics of the whole run", {{"value"}}, "metric"};
  std::vector<std::string> caveats;
  for (const auto& [key, measure] : report.profile.measures) {
    if (shown.count(key) != 0) continue;
    Table table = table_of(report, measure);
    if (const Coverage seen = coverage_of(report.profile, measure); !seen.is_exact())
      caveats.push_back(formatted("{} is {}, since {}.", key, name_of(seen.basis), seen.why));
    if (table.rows.empty() || (table.rows.size() == 1 && table.rows[0].node == kRoot)) {
      of_the_run.rows.push_back({{{report.paths[kRoot].measured.of(key), measure.unit}},
                                 starts_with(measure.heading, key) ? measure.heading
                                 : measure.scope == Scope::property
                                     ? measure.heading
                                     : key + ": " + measure.heading});
    } else {
      out.add(std::move(table));
    }
  }
  out.add_whole(std::move(of_the_run));
  for (std::string& caveat : caveats) out.add(Text::aside, std::move(caveat), 2);
}

void write_measurements(JsonWriter& json, const Analysis& report) {
  std::map<std::string, std::vector<NodeId>> nodes;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    for (const auto& entry : report.paths[id].measured.all()) nodes[entry.first].push_back(id);
  }
  json.key("measurements").objects(report.profile.measures, [&](const auto& entry) {
    const Declaration& it = entry.second;
    const Coverage seen = coverage_of(report.profile, it);
    write_measure(json, it);
    json.field("basis", name_of(seen.basis)).field("why", seen.why);
    write_amount(json, "value", report.paths[kRoot].measured.of(it.key));
    json.key("paths").objects(nodes[it.key], [&](NodeId id) {
      const Amount value = report.paths[id].measured.of(it.key);
      write_amount(json.field("path", report.path_of(id)).field("node", id), "value", value);
      json.field("estimated", value.is_estimate());
    });
  });
}

}  // namespace kp
