// A row for each call path: for spreadsheets, and for flame-graph tools.
#include <cmath>

#include "figures/mpi_time.hpp"
#include "render/csv.hpp"
#include "runtime/base/text.hpp"
#include "sections/views.hpp"

namespace kp {
namespace {

void append_row(std::string& out, const ProgramReport& report, NodeId id, const PathFigures& path) {
  const Node& node = report.tree[id];
  append(out, "{},{},{},{},{},{},{},{},{},{},{},{},", csv_cell(report.path_of(id, "/")),
         csv_cell(id == kRoot ? report.name_of(id) : node.name), name_of(node.kind), path.calls,
         path.time.value, path.self.value, path.device_time, csv_cell(Amount{path.least_on_a_rank}),
         csv_cell(Amount{path.most_on_a_rank}), csv_cell(Amount{path.slowest_rank}),
         csv_cell(bytes_of(report.profile, id)),
         path.time.is_estimate() || path.on_device().is_estimate());
  append(out, "{},{},{},{},{},{},{},{}\n", name_of(path.clock), csv_cell(path.work),
         csv_cell(path.work_share),
         csv_cell(path.work.is_estimate() ? path.work_margin() : path.margin),
         path.self.is_estimate(), csv_cell(report.program.run), csv_cell(report.program.name),
         csv_cell(text_of(report.sources.of(id))));
}

std::string folded_name(std::string_view name) { return replace_all(printable(name), ";", ":"); }

}  // namespace

std::string csv_heading() {
  return "path,name,kind,calls,time_s,self_s,device_s,min_rank_s,max_rank_s,slowest_rank,bytes,"
         "estimated,clock,work_s,work_share,margin_s,self_estimated,run,program,source\n";
}

std::string csv_rows_of(const ProgramReport& report) {
  std::string out;
  report.tree.walk(
      [&](NodeId id) {
        append_row(out, report, id, report.paths[id]);
        return true;
      },
      [](NodeId) {});
  append_row(out, report, kRoot, report.top_level);
  return out;
}

std::string folded_view(const ProgramReport& report, const std::string& stem) {
  std::string out;
  for (NodeId id = kRoot; id < report.tree.size(); ++id) {
    const double microseconds = std::round(report.paths[id].self.value * 1e6);
    if (microseconds == 0) continue;
    std::vector<std::string> names =
        id == kRoot ? std::vector{report.name_of(id)} : report.tree.path_to(id);
    if (!stem.empty()) names.insert(names.begin(), stem);
    for (std::string& name : names) name = folded_name(name);
    append(out, "{} {:.0f}\n", joined(names, ";"), microseconds);
  }
  return out;
}

}  // namespace kp
