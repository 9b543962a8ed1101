// The page gets its figures as text, from the same tables as the terminal.
#include "findings/findings.hpp"
#include "model/names.hpp"
#include "model/notes.hpp"
#include "model/rank_maps.hpp"
#include "model/standstill.hpp"
#include "model/tables.hpp"
#include "profile/json_writer.hpp"
#include "views/page/page_files.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

constexpr std::size_t kNameWidth = 80;

class PageWriter {
 public:
  explicit PageWriter(const ProgramReport& report) : report_(report) {}

  std::string write() {
    const Findings found = findings_in(report_);
    json_.object([&] {
      json_.field("command", joined(report_.program.command, " "));
      json_.key("headline").array(headline_of(report_)).key("notes").array(notes());
      account();
      findings("findings", found.findings);
      findings("remarks", found.remarks);
      frames();
      tables("kernels", {kernel_table(report_)});
      json_.field("sourceAdvice", report_.sources.advice());
      tables("regions", {region_table(report_)});
      memory();
      copies();
      tables("hot", {hot_function_table(report_).cut(200), other_threads_table(report_).cut(200),
                     hot_line_table(report_).cut(200), thread_share_table(report_)});
      tables("further", further_tables(report_));
      tables("mpi", {mpi_table(report_), mpi_size_table(report_)});
      tables("peers", {peer_table(report_, 1000)});
      json_.key("rankMaps").object([&] { rank_maps(RankMaps(report_)); });
      tables("ranks", {rank_table(report_)});
    });
    return json_.take();
  }

 private:
  std::vector<std::string> notes() const {
    std::vector<std::string> all = report_.notes;
    if (!report_.program.positions.empty()) {
      const Standstill standstill(report_.program);
      all.push_back("Where the ranks were: " + joined(standstill.groups, "; ") + ". " +
                    standstill.verdict);
    }
    for (std::string& note : all) note = printable(note);
    return all;
  }

  void account() {
    json_.key("account").objects(kParts, [&](const PartName& name) {
      json_.field("key", name.key).field("phrase", name.phrase);
      json_.field("share", report_.account_shares[name.part].value);
    });
  }

  void findings(std::string_view key, const std::vector<Finding>& all) {
    json_.key(key).objects(all, [&](const Finding& it) {
      json_.field("title", it.title)
          .field("stake", it.stake)
          .field("evidence", it.evidence)
          .field("source", printable(it.source))
          .field("cure", it.cure);
    });
  }

  std::string on_host(NodeId id) const {
    const PathFigures& path = report_.paths[id];
    std::string text = formatted("{}{} ({} of the run), self: {}", text_of(path.time, Unit::time),
                                 report_.has_device_times() ? " on the host" : "",
                                 text_of(path.share, Unit::share), text_of(path.self, Unit::time));
    if (path.time.is_estimate()) append(text, ", +/- {}", text_of(path.margin, Unit::time));
    if (report_.has_ranks())
      append(text, ", slowest: rank {} with {}", path.slowest_rank, time_text(path.most_on_a_rank));
    return text;
  }

  void frames() {
    json_.field("hasDevice", report_.has_device_times());
    json_.key("frames").objects(report_.paths, [&, id = kRoot](const PathFigures& path) mutable {
      const Node& node = report_.tree[id];
      json_.field("parent", node.parent).field("kind", name_of(node.kind));
      json_.field("name", id == kRoot ? "whole run" : printable(report_.name_of(id)));
      json_.field("calls", count_text(path.calls));
      if (const SourceList& sources = report_.sources.of(id); !sources.empty())
        json_.field("source", printable(text_of(sources)));
      json_.key("host").object([&] {
        json_.field("extent", path.host_extent)
            .field("share", path.share.value)
            .field("text", on_host(id));
      });
      if (report_.has_device_times()) {
        json_.key("device").object([&] {
          json_.field("extent", path.device_time).field("share", path.device_share);
          json_.field(
              "text",
              formatted("{} on the device ({} of the run), self: {}", time_text(path.device_time),
                        percent_text(path.device_share), time_text(path.device_self)));
        });
      }
      ++id;
    });
  }

  void table(const Table& it) {
    std::vector<std::string> names;
    names.reserve(it.rows.size());
    for (const Table::Row& row : it.rows) names.push_back(row.name);
    names = shortened_apart(names, kNameWidth);
    json_.field("title", printable(it.title)).field("nameHeading", it.name_heading);
    json_.key("headings").array(it.columns, [&](const Table::Column& column) {
      json_.value(column.heading);
    });
    json_.key("rows").objects(it.rows, [&, name = names.begin()](const Table::Row& row) mutable {
      json_.field("name", *name + printable(row.suffix));
      if (*name++ != printable(row.name)) json_.field("fullName", printable(row.name));
      if (!row.source.empty()) json_.field("source", printable(row.source));
      json_.key("values").array(row.figures,
                                [&](const Amount& figure) { json_.value(figure.value); });
      json_.key("texts").array(row.figures,
                               [&, column = it.columns.begin()](const Amount& figure) mutable {
                                 json_.value(cell_text(figure, column++->unit));
                               });
    });
  }

  void tables(std::string_view key, const std::vector<Table>& all) {
    json_.key(key).array(all, [&](const Table& it) {
      if (!it.rows.empty()) json_.object([&] { table(it); });
    });
  }

  void memory() {
    json_.field("memory", printable(memory_headline_of(report_)));
    json_.key("spaces").array(report_.profile.spaces, [&](const SpaceProfile& space) {
      if (space.peak.bytes > 0) json_.object([&] { chart_and_views(space); });
    });
    tables("leaks", {leak_table(report_)});
  }

  // Both axes run from 0 to 1.
  void chart_and_views(const SpaceProfile& space) {
    const double end = report_.tree[kRoot].rank_time.max;
    const auto peak = static_cast<double>(space.peak.bytes);
    const auto across = [&](double time) { return std::min(Amount{time}.over(end).value, 1.0); };
    json_.field("name", printable(space.name))
        .field("peak", bytes_text(peak))
        .field("end", time_text(end));
    json_.field("peakAt", across(space.peak.time));
    json_.key("points").array(space.peak.timeline, [&](const MemoryPoint& point) {
      json_.array(std::array{across(point.time), static_cast<double>(point.bytes) / peak});
    });
    json_.key("views").object([&] { table(peak_table(report_, space)); });
  }

  void copies() {
    json_.key("transfers").array(report_.directions, [&](const CopyDirection& it) {
      if (it.type != CopyType::transfer) return;
      json_.object([&] {
        json_.field("from", printable(it.from_space))
            .field("to", printable(it.to_space))
            .field("bytes", bytes_text(it.bytes));
      });
    });
    tables("copies", {copy_direction_table(report_), copy_caller_table(report_)});
  }

  void rank_maps(const RankMaps& maps) {
    double longest = 0;
    double most_bytes = 0;
    for (const RankGroup& group : maps.groups) longest = std::max(longest, group.time);
    for (const Exchange& exchange : maps.exchanges)
      most_bytes = std::max(most_bytes, exchange.bytes);
    json_.field("legend",
                report_.profile.has_mpi
                    ? "Each bar is in kernels, waiting in MPI, in MPI's transfers, and elsewhere, "
                      "which here includes copies."
                    : "Each bar is in kernels and elsewhere, which here includes copies and MPI.");
    json_.field("scale", formatted("Rows send to columns. The strongest colour is {}.{}",
                                   bytes_text(most_bytes),
                                   maps.bytes_to_others > 0
                                       ? formatted(" A further {} went to peers beyond the limit.",
                                                   bytes_text(maps.bytes_to_others))
                                       : ""));
    json_.key("groups").objects(maps.groups, [&](const RankGroup& group) {
      json_.field("name", group.name).field("width", Amount{group.time}.over(longest).value);
      json_.key("parts").array(kParts, [&](const PartName& name) {
        const Amount& time = group.account[name.part];
        if (time.value <= 0) return;
        json_.object([&] {
          json_.field("key", name.key).field("share", time.over(group.time).value);
          json_.field("phrase", formatted("{} {}", text_of(time, Unit::time), name.phrase));
        });
      });
    });
    json_.key("exchanges").objects(maps.exchanges, [&](const Exchange& it) {
      json_.field("from", it.from)
          .field("to", it.to)
          .field("strength", Amount{it.bytes}.over(most_bytes).value);
      json_.field("text", formatted("{} to {}: {} in {} messages", maps.groups[it.from].name,
                                    maps.groups[it.to].name, bytes_text(it.bytes),
                                    count_text(it.messages)));
    });
  }

  const ProgramReport& report_;
  JsonWriter json_;
};

}  // namespace

std::string page_data_of(const ProgramReport& report) { return PageWriter(report).write(); }

std::string html_view(const std::vector<std::string>& programs) {
  std::string page = replace_all(kPageHtml, "/*STYLE*/", kPageStyle);
  page = replace_all(page, "/*SCRIPT*/", kPageScript);
  // With no `<` in it, the data cannot end its element or start a comment.
  return replace_all(page, "/*DATA*/",
                     replace_all('[' + joined(programs, ",") + ']', "<", "\\u003c"));
}

bool is_a_page(std::string_view text) {
  return starts_with(text, "<!doctype html>") &&
         contains(text, "<title>Kokkos Tools report</title>");
}

}  // namespace kp
