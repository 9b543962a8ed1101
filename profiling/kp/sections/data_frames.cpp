#include "sections/data_frames.hpp"

#include <algorithm>
#include <map>

#include "figures/mpi_time.hpp"
#include "formats/profile/profile_json.hpp"
#include "render/csv.hpp"

namespace kp {
namespace {

/// Starts each row with the columns that name its run.
class TidyRows {
 public:
  explicit TidyRows(const ProgramReport& report)
      : start_(csv_cells(report.program.run.empty()
                             ? formatted("unnamed-{:.3f}", report.profile.started)
                             : report.program.run,
                         report.program.folder, report.program.name, report.profile.started,
                         report.profile.ranks.size())) {}

  template <class... Cells>
  void add(const Cells&... cells) {
    append(text_, "{},{}\n", start_, csv_cells(cells...));
  }
  std::string take() { return std::move(text_); }

 private:
  std::string start_;
  std::string text_;
};

Amount known_if(bool is_known, double value) {
  return {value, is_known ? Amount::Basis::measured : Amount::Basis::unknown};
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
             path.time, path.self,
             known_if(report.has_device_times() && path.on_device().is_known(), path.device_time),
             name_of(path.clock), path.work, path.work_share, path.time.is_estimate(), path.margin,
             path.least_on_a_rank, path.most_on_a_rank, path.slowest_rank, parts[Part::kernels],
             parts[Part::copies], parts[Part::device_wait], parts[Part::mpi_wait],
             parts[Part::mpi_transfer], parts[Part::tools], parts[Part::other],
             text_of(report.sources.of(id)), path.on_device().is_estimate(), path.device_margin);
  }
}

void add_rank_rows(TidyRows& rows, const ProgramReport& report) {
  const bool has_mpi = report.profile.has_mpi;
  const bool has_sends = has_mpi && knows_all_sends(report.profile);
  for (const RankProfile& rank : report.profile.ranks) {
    Messages sent;
    for (const Messages& it : rank.sent)
      sent = {it.to, sent.count + it.count, sent.bytes + it.bytes};
    rows.add(rank.rank, rank.host, known_if(rank.threads > 0, rank.threads),
             joined(rank.devices, " "), rank.time, rank.kernel_time,
             known_if(report.has_device_times(), rank.device_time),
             known_if(has_mpi, rank.mpi_time),
             known_if(rank.time_without_core.has_value(), rank.time_without_core.value_or(0)),
             rank.process_peak_bytes, known_if(has_sends, static_cast<double>(sent.count)),
             known_if(has_sends, static_cast<double>(sent.bytes)));
  }
}

void add_memory_rows(TidyRows& rows, const ProgramReport& report) {
  using Origin = std::pair<NodeId, std::string_view>;
  const bool knows_leaks =
      report.profile.ending == Occasion::finalize && !report.memory.misses_frees;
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

constexpr std::array<TidyTable, 6> kTidyTables{{
    {"nodes",
     "node,parent,depth,path,name,kind,calls,time_s,self_s,device_s,clock,work_s,work_share,"
     "estimated,"
     "margin_s,min_rank_s,max_rank_s,slowest_rank,kernels_s,copies_s,device_wait_s,mpi_wait_s,"
     "mpi_transfer_s,tools_s,other_s,source,device_estimated,device_margin_s",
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
  names.reserve(kTidyTables.size());
  for (const TidyTable& table : kTidyTables) names.emplace_back(table.name);
  return names;
}

std::string tidy_heading(std::string_view table) {
  return formatted("run,folder,program,started,ranks,{}\n", tidy_table(table).columns);
}

std::string tidy_rows(std::string_view table, const ProgramReport& report) {
  TidyRows rows(report);
  tidy_table(table).add_rows(rows, report);
  return rows.take();
}

}  // namespace kp
