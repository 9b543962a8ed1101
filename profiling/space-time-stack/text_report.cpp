#include "text_report.hpp"

#include "columns.hpp"
#include "report_model.hpp"
#include "support/recording/device_times.hpp"

namespace kp {
namespace {

void append_node(std::string& out, const Node& node, const Columns::Row& row) {
  append(out, "|-> {:.2e} sec {:.1f}% {:.1f}% {:.1f}% ", row.average_time, row.percent,
         row.percent_in_kokkos, row.imbalance);
  if (node.kind == Kind::region) {
    append(out, "{:.1f}% {:.2e}", row.remainder, row.kernels_per_second);
  } else {
    out += "------";
  }
  append(out, " {} {} [{}]\n", node.first_rank_calls, printable(node.name), name_of(node.kind));
}

// On a line of their own, since scripts expect a row to end in its kind.
void append_marks(std::string& out, const Node& node, std::string_view indent) {
  std::string marks;
  if (node.never_sampled()) {
    marks = " (never sampled)";
  } else if (node.estimated) {
    marks = formatted(" (estimated from {} timed)", node.timed.count);
  }
  if (node.unfinished > 0) marks += " (unfinished)";
  if (!marks.empty()) append(out, "{} {}\n", indent, marks);
}

/// `append_line(id)` writes what follows the indentation.
template <class IsShown, class AppendLine>
void append_tree(std::string& out, const CallTree& tree, bool has_marks, IsShown is_shown,
                 AppendLine append_line) {
  constexpr std::size_t kStep = 4;
  const std::vector<std::vector<NodeId>> children = tree.children();
  std::string indent;
  CallTree::walk(
      children,
      [&](NodeId id) {
        if (!is_shown(id)) return false;
        out += indent;
        if (indent.size() / kStep == kDeepestPrintedLevel) {
          out += "|-> (deeper levels are left out)\n";
          return false;
        }
        append_line(id);
        indent += children[tree[id].parent].back() == id ? "    " : "|   ";
        if (has_marks) append_marks(out, tree[id], indent);
        return true;
      },
      [&](NodeId) { indent.resize(indent.size() - kStep); });
  out += '\n';
}

void append_time_tree(std::string& out, const Profile& profile, Columns::Direction direction,
                      double threshold_percent) {
  const Columns columns(profile, direction, threshold_percent);
  append_tree(
      out, profile.tree, true, [&](NodeId id) { return columns.is_shown(id); },
      [&](NodeId id) { append_node(out, profile.tree[id], columns.row(id)); });
}

void append_device_tree(std::string& out, const Profile& profile, double threshold_percent) {
  // The same tree with the device's times in place of the host's, so that it sorts by those.
  CallTree tree = profile.tree;
  const std::vector<double> times = tree.inclusive_device_times();
  for (NodeId id = kRoot; id < tree.size(); ++id) tree[id].time = times[id];
  const auto percent = [&](NodeId id) { return 100 * ratio(times[id], times[kRoot]); };
  const auto is_shown = [&](NodeId id) {
    return times[id] > 0 && percent(id) >= threshold_percent;
  };
  append_tree(out, tree, false, is_shown, [&](NodeId id) {
    const Node& node = tree[id];
    append(out, "|-> {:.2e} sec {:.1f}% {} {} [{}]",
           times[id] / static_cast<double>(profile.ranks.size()), percent(id),
           node.first_rank_calls, printable(node.name), name_of(node.kind));
    const auto bytes = static_cast<double>(node.device.bytes);
    if (bytes > 0)
      append(out, " ({} bytes at {:.1f} GB/s)", node.device.bytes,
             ratio(bytes, node.device.transfer_time) / 1e9);
    out += '\n';
  });
}

void append_space(std::string& out, const SpaceProfile& space, std::string_view rule,
                  bool is_collective) {
  const auto peak = static_cast<double>(space.peak.bytes);
  append(out, "KOKKOS {} SPACE:\n{}MAX MEMORY ALLOCATED: {:.1f} kB\n", printable(space.name), rule,
         peak / 1024);
  if (is_collective) append(out, "MPI RANK WITH MAX MEMORY: {}\n", space.rank_peak.max_rank);
  out += "ALLOCATIONS AT TIME OF HIGH WATER MARK:\n";
  for (const ViewGroup& view : space.peak.views) {
    append(out, "  {:.1f}% {}\n", 100 * ratio(static_cast<double>(view.bytes), peak),
           printable(view.label));
  }
  out += '\n';
}

void append_process_memory(std::string& out, const Profile& profile, bool is_collective) {
  Spread kilobytes;
  for (const RankProfile& rank : profile.ranks) {
    kilobytes.merge(Spread::of(static_cast<double>(rank.process_peak_bytes >> 10U), rank.rank));
  }
  append(out, "Host process high water mark memory consumption: {:.0f} kB\n", kilobytes.max);
  if (is_collective) out += kilobyte_spread_line(kilobytes);
}

}  // namespace

std::string text_report(const Profile& top_down, const Profile& bottom_up, double threshold_percent,
                        bool is_collective) {
  const std::string_view rule = is_collective ? "=================== \n" : "===================\n";
  constexpr std::string_view kFirstColumns =
      "<average time> <percent of total time> <percent time in Kokkos> <percent MPI imbalance>";
  constexpr std::string_view kLastColumns = "<number of calls> <name> [type]";

  std::string out = formatted("\nBEGIN KOKKOS PROFILING REPORT:\nTOTAL TIME: {:g} seconds\n",
                              top_down.tree[kRoot].rank_time.max);
  out += caveats(top_down.timing, top_down.sampled, top_down.is_partial());
  append(out, "TOP-DOWN TIME TREE:\n{} <remainder> <kernels per second> {}\n{}", kFirstColumns,
         kLastColumns, rule);
  append_time_tree(out, top_down, Columns::Direction::top_down, threshold_percent);
  append(out, "BOTTOM-UP TIME TREE:\n{} {}\n{}", kFirstColumns, kLastColumns, rule);
  append_time_tree(out, bottom_up, Columns::Direction::bottom_up, threshold_percent);
  if (!top_down.devices.empty()) {
    append(out, "DEVICE TIME TREE:\n{}<average time> <percent of device time> {}\n{}",
           device_lines(top_down.devices), kLastColumns, rule);
    append_device_tree(out, top_down, threshold_percent);
  }
  for (const SpaceProfile& space : top_down.spaces) append_space(out, space, rule, is_collective);
  append_process_memory(out, top_down, is_collective);
  return out + "\nEND KOKKOS PROFILING REPORT.\n";
}

}  // namespace kp
