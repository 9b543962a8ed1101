#include "columns.hpp"
#include "runtime/base/text.hpp"
#include "text_report.hpp"

namespace kp {
namespace {

std::string entry_for(const CallTree& tree, NodeId id, const Columns::Row& row) {
  const Node& node = tree[id];
  const bool is_region = node.kind == Kind::region;
  const std::string absent = R"("N/A")";
  std::string entry = formatted(R"({{
"average-time" : {:.2e},
"percent" : {:.1f},
"percent-kokkos" : {:.1f},
"imbalance" : {:.1f},
"remainder" : {},
"kernels-per-second" : {},
"number-of-calls" : {},
"name" : {},
"parent-id" : "{:#x}",
"id" : "{:#x}",
"kernel-type" : "{}")",
                                row.average_time, row.percent, row.percent_in_kokkos, row.imbalance,
                                is_region ? formatted("{:.1f}", row.remainder) : absent,
                                is_region ? formatted("{:.2e}", row.kernels_per_second) : absent,
                                node.first_rank_calls, json_string(node.name), node.parent + 1,
                                id + 1, name_of(node.kind));
  if (node.device.time > 0)
    append(entry, ",\n\"device-time\" : {:.2e}", node.device.time / node.rank_time.ranks);
  if (node.estimated) entry += ",\n\"estimated\" : true";
  if (node.unfinished > 0) entry += ",\n\"unfinished\" : true";
  return entry + "\n}";
}

}  // namespace

std::string exported_json(const Profile& top_down, double threshold_percent) {
  const Columns columns(top_down, Columns::Direction::top_down, threshold_percent);
  std::vector<std::string> entries;
  top_down.tree.walk(
      [&](NodeId id) {
        if (columns.is_shown(id)) entries.push_back(entry_for(top_down.tree, id, columns.row(id)));
        return columns.is_shown(id);
      },
      [](NodeId) {});
  std::string out = "{\n";
  if (top_down.is_partial()) out += "\"partial\" : true,\n";
  if (top_down.timing == Timing::unfenced || top_down.timing == Timing::device)
    out += "\"unfenced\" : true,\n";
  return out + "\"space-time-stack-data\" : [\n" + joined(entries, ",\n") + "\n]\n}\n";
}

}  // namespace kp
