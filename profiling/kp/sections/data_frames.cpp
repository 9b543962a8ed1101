#include "sections/data_frames.hpp"

#include <algorithm>
#include <map>

#include "figures/functions.hpp"
#include "figures/mpi_time.hpp"
#include "sections/host_kernels.hpp"

namespace kp {
namespace {

/// Starts each row with the columns that name its run.
class TidyRows {
 public:
  TidyRows(Csv& table, const ProgramReport& report) : csv(table), report_(report) {}

  template <class... Cells>
  void add(const Cells&... cells) {
    const Program& program = report_.program;
    const Profile& profile = report_.profile;
    csv.add_row(program.run.empty() ? formatted("unnamed-{:.3f}", profile.started) : program.run,
                program.folder, program.name, profile.started, profile.ranks.size(), cells...);
  }

  Csv& csv;

 private:
  const ProgramReport& report_;
};

void add_measurements(Csv& csv, const ProgramReport& report, const Figures& figures) {
  for (const auto& entry : report.profile.measures)
    csv.set(entry.first, figures.measured.of(entry.first));
}

void add_path_rows(TidyRows& rows, const ProgramReport& report) {
  const auto add = [&](NodeId id, const PathFigures& path) {
    const Node& node = report.tree[id];
    rows.csv.add_row(
        report.path_of(id, "/"), id == kRoot ? report.name_of(id) : node.name,
        BareWord{name_of(node.kind)}, path.calls, path.time, path.self, path.device_time,
        path.least_on_a_rank, path.most_on_a_rank, path.slowest_rank, bytes_of(report.profile, id),
        path.time.is_estimate() || report.is_device_estimate(path), BareWord{name_of(path.clock)},
        path.work, path.work_share, path.work.is_estimate() ? path.work_margin() : path.margin,
        path.self.is_estimate(), report.program.run, report.program.name,
        text_of(report.sources.of(id)));
    add_measurements(rows.csv, report, path);
    return true;
  };
  report.tree.walk([&](NodeId id) { return add(id, report.paths[id]); }, [](NodeId) {});
  add(kRoot, report.top_level);
}

void add_node_rows(TidyRows& rows, const ProgramReport& report) {
  std::vector<int> depths(report.tree.size());
  for (NodeId id = kRoot; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    const PathFigures& path = report.paths[id];
    const Account& parts = path.account;
    if (id != kRoot) depths[id] = depths[node.parent] + 1;
    rows.add(id, known_if(id != kRoot, node.parent), depths[id], report.path_of(id, "/"),
             id == kRoot ? report.name_of(id) : node.name, name_of(node.kind), path.calls,
             path.time, path.self, path.device_time, name_of(path.clock), path.work,
             path.work_share, path.time.is_estimate(), path.margin, path.least_on_a_rank,
             path.most_on_a_rank, path.slowest_rank, parts[Part::kernels], parts[Part::copies],
             parts[Part::device_wait], parts[Part::mpi_wait], parts[Part::mpi_transfer],
             parts[Part::tools], parts[Part::other], text_of(report.sources.of(id)),
             report.is_device_estimate(path), path.device_margin, parts[Part::io]);
    add_measurements(rows.csv, report, path);
  }
}

void add_rank_rows(TidyRows& rows, const ProgramReport& report) {
  const bool has_mpi = report.profile.knows(key::kMpiCalls);
  const bool has_sends = report.profile.coverage_of(key::kPeers).is_exact();
  for (const RankProfile& rank : report.profile.ranks) {
    Messages sent;
    for (const Messages& it : rank.sent)
      sent = {it.to, sent.count + it.count, sent.bytes + it.bytes};
    rows.add(
        rank.rank, rank.host, known_if(rank.threads > 0, rank.threads), joined(rank.devices, " "),
        rank.time, Amount{rank.kernel_time, report.kernel_time.basis},
        known_if(report.has_device_times(), rank.device_time), known_if(has_mpi, rank.mpi_time),
        known_if(rank.time_without_core.has_value(), rank.time_without_core.value_or(0)),
        rank.process_peak_bytes, known_if(has_sends, sent.count), known_if(has_sends, sent.bytes));
  }
}

void add_memory_rows(TidyRows& rows, const ProgramReport& report) {
  using Origin = std::pair<NodeId, std::string_view>;
  const bool knows_leaks = report.profile.knows(key::kLeaks);
  for (const SpaceProfile& space : report.profile.spaces) {
    std::map<Origin, ViewGroup> at_peak;
    std::map<Origin, ViewGroup> unfreed;
    for (const ViewGroup& it : space.peak.views) at_peak[{it.node, it.label}] = it;
    for (const Leak& it : report.memory.leaks) {
      if (it.space == &space) unfreed[{it.views->node, it.views->label}] = *it.views;
    }
    for (const ViewGroup& views : space.allocations) {
      const Origin site{views.node, views.label};
      rows.add(space.name, views.label, views.node, report.path_of(views.node, "/"),
               report.per_rank(views.count), report.per_rank(views.bytes),
               report.per_rank(views.time), space.rank_peak.max_rank, at_peak[site].count,
               at_peak[site].bytes, known_if(knows_leaks, report.per_rank(unfreed[site].bytes)),
               text_of(report.sources.of(views)));
    }
  }
}

void add_copy_rows(TidyRows& rows, const ProgramReport& report) {
  for (const NodeId id : report.copies) {
    const CopyRoute& route = *report.tree[id].copy;
    const PathFigures& copy = report.paths[id];
    const bool is_fill = route.type == CopyType::fill;
    rows.add(id, report.path_of(report.tree[id].parent, "/"),
             kCopyTypeNames.at(static_cast<std::size_t>(route.type)),
             is_fill ? "" : route.from_label, is_fill ? "" : route.from_space, route.to_label,
             route.to_space, copy.calls, copy.bytes, copy.time, name_of(copy.clock), copy.work,
             text_of(report.sources.of(id)));
  }
}

void add_mpi_rows(TidyRows& rows, const ProgramReport& report) {
  for (const NodeId id : report.mpi_calls) {
    const PathFigures& call = report.paths[id];
    rows.add(id, report.path_of(report.tree[id].parent, "/"), report.tree[id].name, call.calls,
             bytes_of(report.profile, id), call.time, call.account[Part::mpi_wait],
             call.account[Part::mpi_transfer], call.least_on_a_rank, call.most_on_a_rank,
             call.slowest_rank, text_of(report.sources.of(id)));
  }
}

void add_place_rows(TidyRows& rows, const ProgramReport& report) {
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    const Node& node = report.tree[id];
    const PathFigures& path = report.paths[id];
    if (!contains(kKernels | kCopies | kCalls, node.kind)) continue;
    for (const auto& [sources, times] : report.sources.parts_of(id)) {
      rows.add(id, report.path_of(id, "/"), node.name, name_of(node.kind), text_of(sources),
               report.per_rank(times.calls), Amount{report.per_rank(times.time), path.time.basis},
               Amount{report.per_rank(times.device_time), path.device_time.basis},
               Amount{report.per_rank(times.bytes), bytes_of(report.profile, id).basis},
               path.time.is_estimate() || report.is_device_estimate(path));
    }
  }
}

void add_function_rows(TidyRows& rows, const ProgramReport& report) {
  const FunctionTree functions(report);
  for (NodeId id = 1; id < functions.tree.size(); ++id) {
    const Node& node = functions.tree[id];
    if (node.kind == Kind::region) continue;
    const Figures it = functions.figures_of(node);
    rows.add(joined(functions.tree.path_to(node.parent), "/"), node.name, name_of(node.kind),
             it.calls, it.time, it.device_time, text_of(functions.sources[id]),
             node.estimated || node.device.estimated);
  }
}

void add_host_kernel_rows(TidyRows& rows, const ProgramReport& report) {
  for (const HostKernelFigures& it : counted_kernels(report)) {
    rows.add(it.label->node, it.label->name, name_of(it.label->kind), it.label->calls,
             it.label->time, name_of(it.verdict), verdict_detail(it), it.touched_bytes(),
             it.traffic && it.traffic->is_upper_bound(), it.bandwidth(), it.bandwidth_share(),
             it.arithmetic_share(), text_of(it.label->sources));
  }
}

void add_series_rows(TidyRows& rows, const ProgramReport& report) {
  for (const auto& [id, trend] : report.trends) {
    for (const std::size_t index : trend.series.filled()) {
      const CallSlice& slice = trend.series.slices()[index];
      rows.add(id, report.path_of(id, "/"), name_of(report.tree[id].kind), name_of(trend.clock),
               trend.series.start_of(index), trend.series.start_of(index + 1),
               static_cast<double>(slice.calls) / trend.ranks, slice.time / trend.ranks,
               slice.each(), slice.least, slice.most,
               trend.clock == Clock::host && report.tree[id].estimated);
    }
  }
}

struct TidyTable {
  std::string_view name;
  std::string_view columns;
  void (*add_rows)(TidyRows&, const ProgramReport&);
};

constexpr std::array<TidyTable, 10> kTidyTables{{
    {"",
     "path,name,kind,calls,time_s,self_s,device_s,min_rank_s,max_rank_s,slowest_rank,bytes,"
     "estimated,clock,work_s,work_share,margin_s,self_estimated,run,program,source",
     add_path_rows},
    {"nodes",
     "node,parent,depth,path,name,kind,calls,time_s,self_s,device_s,clock,work_s,work_share,"
     "estimated,"
     "margin_s,min_rank_s,max_rank_s,slowest_rank,kernels_s,copies_s,device_wait_s,mpi_wait_s,"
     "mpi_transfer_s,tools_s,other_s,source,device_estimated,device_margin_s,io_s",
     add_node_rows},
    {"ranks",
     "rank,host,threads,devices,time_s,kernels_s,device_s,mpi_s,without_core_s,process_peak_bytes,"
     "sent_messages,sent_bytes",
     add_rank_rows},
    {"memory",
     "space,label,node,path,allocations,bytes,time_s,peak_rank,count_at_peak,bytes_at_peak,"
     "leaked_bytes,source",
     add_memory_rows},
    {"copies",
     "node,caller,type,from_label,from_space,to_label,to_space,calls,bytes,time_s,clock,work_s,"
     "source",
     add_copy_rows},
    {"mpi",
     "node,caller,name,calls,bytes,time_s,wait_s,transfer_s,min_rank_s,max_rank_s,slowest_rank,"
     "source",
     add_mpi_rows},
    {"places", "node,path,name,kind,source,calls,time_s,device_s,bytes,estimated", add_place_rows},
    {"functions", "callers,name,kind,calls,time_s,device_s,source,estimated", add_function_rows},
    {"host_kernels",
     "node,name,kind,calls,time_s,verdict,detail,touched_bytes,upper_bound,bandwidth,"
     "bandwidth_share,arithmetic_share,source",
     add_host_kernel_rows},
    {"series", "node,path,kind,clock,start_s,end_s,calls,time_s,each_s,min_s,max_s,sampled",
     add_series_rows},
}};

const TidyTable& tidy_table(std::string_view name) {
  return *std::find_if(kTidyTables.begin(), kTidyTables.end(),
                       [&](const TidyTable& it) { return it.name == name; });
}

}  // namespace

std::vector<std::string> tidy_table_names() {
  std::vector<std::string> names;
  for (const TidyTable& table : kTidyTables) {
    if (!table.name.empty()) names.emplace_back(table.name);
  }
  return names;
}

Csv blank_csv(std::string_view table) {
  return Csv(formatted("{}{}", table.empty() ? "" : "run,folder,program,started,ranks,",
                       tidy_table(table).columns));
}

void add_rows(Csv& csv, std::string_view table, const ProgramReport& report) {
  csv.tag_next_rows(report.profile.tags);
  TidyRows rows(csv, report);
  tidy_table(table).add_rows(rows, report);
}

}  // namespace kp
