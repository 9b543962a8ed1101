// The forms that scripts, spreadsheets, flame-graph tools and the page read.
#include <algorithm>
#include <cmath>

#include "profile/json_writer.hpp"
#include "profile/profile_json.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

// A spreadsheet would run a cell that starts like a formula; an apostrophe makes it text.
std::string csv_cell(std::string_view label) {
  const std::string text = printable(label);
  const std::string_view start = trimmed(text).substr(0, 1);
  const bool is_formula = !start.empty() && contains("=+-@", start);
  return formatted("\"{}{}\"", is_formula ? "'" : "", replace_all(text, "\"", "\"\""));
}

void write_labels(JsonWriter& json, const Overview& overview, const std::vector<NodeId>& ids) {
  json.objects(ids, [&](NodeId id) {
    const Node& node = overview.labels[id];
    json.field("name", node.name)
        .field("kind", name_of(node.kind))
        .field("calls", overview.per_rank(node.calls));
    json.field("time", overview.per_rank(node.time))
        .field("share", overview.share_of_run(node.time));
    json.field("device_time", overview.per_rank(node.device.time))
        .field("estimated", node.estimated);
  });
}

}  // namespace

std::string json_view(const Overview& overview) {
  JsonWriter json;
  json.object([&] {
    json.field("format", "kokkos-tools-report")
        .field("version", 1)
        .key("notes")
        .array(overview.notes);
    json.field("time", overview.per_rank(overview.tree[kRoot].time));
    json.field("kernel_time", overview.per_rank(overview.kernel_time));
    json.key("findings").objects(findings_in(overview), [&](const Finding& it) {
      json.field("id", it.id).field("title", it.title).field("stake", stake_text(it, overview));
      json.field("seconds", it.seconds)
          .field("bytes", it.bytes)
          .field("evidence", it.evidence)
          .field("cure", it.cure);
    });
    write_labels(json.key("kernels"), overview, overview.kernels);
    write_labels(json.key("regions"), overview, overview.regions);
    json.key("copies").objects(overview.directions, [&](const CopyDirection& it) {
      json.field("from_space", it.from_space)
          .field("to_space", it.to_space)
          .field("calls", overview.per_rank(it.calls));
      json.field("bytes", overview.per_rank(it.bytes)).field("time", overview.per_rank(it.time));
    });
    json.key("leaks").objects(overview.leaks, [&](const Leak& it) {
      json.field("name", overview.name_of_views(*it.views)).field("space", it.space->name);
      json.field("path", overview.path_of(it.views->node))
          .field("bytes", overview.per_rank(it.views->bytes));
    });
    json.key("profile").document(to_json(overview.profile));
  });
  return json.take();
}

std::string csv_view(const Overview& overview) {
  std::string out =
      "path,name,kind,calls,time_s,self_s,device_s,min_rank_s,max_rank_s,slowest_rank,bytes,"
      "estimated\n";
  overview.tree.walk(
      [&](NodeId id) {
        const Node& node = overview.tree[id];
        append(out, "{},{},{},{},{},{},{},{},{},{},{},{}\n", csv_cell(overview.path_of(id, "/")),
               csv_cell(node.name), name_of(node.kind), overview.per_rank(node.calls),
               overview.per_rank(node.time), overview.per_rank(overview.self_times[id]),
               overview.per_rank(overview.device_times[id]),
               node.rank_time.min_over(overview.profile.ranks.size()), node.rank_time.max,
               node.rank_time.max_rank, overview.per_rank(node.bytes), node.estimated);
        return true;
      },
      [](NodeId) {});
  return out;
}

std::string folded_view(const Overview& overview) {
  std::string out;
  for (NodeId id = kRoot; id < overview.tree.size(); ++id) {
    const double microseconds = std::round(overview.per_rank(overview.self_times[id]) * 1e6);
    if (microseconds == 0) continue;
    std::vector<std::string> names = overview.tree.path_to(id);
    for (std::string& name : names) name = replace_all(printable(name), ";", ":");
    append(out, "{} {:.0f}\n", id == kRoot ? "(top level)" : joined(names, ";"), microseconds);
  }
  return out;
}

std::string html_view(const Overview& overview) {
  std::string page = replace_all(kPageHtml, "/*STYLE*/", kPageStyle);
  page = replace_all(page, "/*SCRIPT*/", kPageScript);
  // With no `<` in it, the data cannot end its element or start a comment.
  return replace_all(page, "/*DATA*/", replace_all(json_view(overview), "<", "\\u003c"));
}

}  // namespace kp
