#include "findings/rules.hpp"
#include "sections/json_parts.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

std::string evidence_of(const Finding& finding) {
  return finding.source.empty() ? finding.evidence
                                : formatted("{} Source: {}", finding.evidence, finding.source);
}

void add_cards(Document& out, const std::vector<Finding>& all) {
  for (const Finding& it : all) {
    out.figure([&](JsonWriter& json) {
      json.key("card").object([&] {
        json.field("title", it.title).field("stake", it.stake).field("evidence", it.evidence);
        json.field("source", printable(it.source)).field("cure", it.cure);
        json.key("nodes").array(it.first_nodes());
      });
    });
  }
}

/// Rules with one cause share a clause.
std::string unjudged_text(const std::vector<Unjudged>& all) {
  std::map<std::string, std::vector<std::string>> by_cause;
  for (const Unjudged& it : all) by_cause[it.why].push_back(it.id);
  std::vector<std::string> clauses;
  clauses.reserve(by_cause.size());
  for (const auto& [why, ids] : by_cause) clauses.push_back(joined(ids, ", ") + " (" + why + ')');
  return formatted("Could not judge: {}.", joined(clauses, "; "));
}

/// The region, or the top level, that launches the most work for a device in no kernel or copy.
NodeId most_unannounced_work(const ProgramReport& report) {
  NodeId most = kRoot;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    if (report.tree[id].kind == Kind::region &&
        report.paths[id].device_self > report.paths[most].device_self)
      most = id;
  }
  return most;
}

/// For a run with no finding: the largest part of its account, and how to see into that.
std::string where_the_time_is(const ProgramReport& report) {
  const auto share_of = [&](Part part) { return report.account_shares[part].value; };
  const auto at = [](const SourceList& it) { return it.empty() ? "" : ", at " + brief_text(it); };
  const auto deeper = [&](const char* what) {
    return formatted("`{}` shows {}.",
                     report.hot_spots.is_sampled ? "kp report" : "kp run --hotspots", what);
  };
  const double in_mpi = report.share_in_mpi();
  const double in_kernels =
      report.has_device_times() ? report.paths[kRoot].device_share.value : share_of(Part::kernels);
  // What the host does while a GPU works costs no time.
  const double most = report.has_device_times() && in_kernels > 0.5
                          ? in_kernels
                          : std::max({in_mpi, in_kernels, share_of(Part::other),
                                      share_of(Part::copies), share_of(Part::io)});
  const NodeId launcher = most_unannounced_work(report);
  const double unannounced = report.share_of_run(report.paths[launcher].device_self);
  if (most == in_kernels &&
      unannounced > (report.kernel_places.empty() ? 0 : report.kernel_places[0].work_share.value)) {
    return formatted(
        "For {} of the run, the GPU runs the kernels of a graph or a library, which are launched "
        "{}. `kp run --trace` shows each by name.",
        percent_text(std::min(unannounced, 1.0)), within(report, launcher));
  }
  if (most == in_kernels && !report.kernel_places.empty()) {
    const Label& top = report.kernel_places[0];
    return formatted("Kernels have {} of the run, and the longest, {}{}, has {}. {}",
                     percent_text(most), named(top.shown_name), at(top.sources),
                     text_of(top.work_share, Unit::share),
                     (top.clock == Clock::host ? report.profile.host.was_counted
                                               : !report.profile.gpu.counters.empty())
                         ? "`kp report --kernel NAME` says what limits it."
                         : "`kp run --counters` says what limits it.");
  }
  if (most == in_mpi && !report.mpi_calls.empty()) {
    const CallPlace top = report.places_of_calls(report.mpi_calls)[0];
    return formatted(
        "MPI has {} of the run, the most of it in {}{}. `kp run --trace` shows who waits for whom.",
        percent_text(most), report.tree[top.node].name, at(top.sources));
  }
  if (most == share_of(Part::other))
    return formatted("The program's own code has {} of the run. {}", percent_text(most),
                     deeper("its hot functions"));
  return formatted("{} {} of the run. `kp report` lists the calls.",
                   most == share_of(Part::io) ? "I/O has" : "Copies have", percent_text(most));
}

void write_list(JsonWriter& json, const std::vector<Finding>& all, const ProgramReport& report) {
  json.objects(all, [&](const Finding& it) {
    json.field("id", it.id).field("title", it.title).field("stake", it.stake);
    json.field("seconds", it.seconds).field("bytes", it.bytes);
    json.field("evidence", it.evidence).field("cure", it.cure).field("share", it.share);
    json.field("upper_bound", it.is_upper_bound).field("estimated", it.is_estimate);
    json.key("places").objects(it.places, [&](const Place& place) {
      json.field("path", report.path_of(place.node)).field("node", place.node);
      json.field("seconds", place.seconds).field("bytes", place.bytes);
      write_sources(json.field("evidence", place.evidence), place.sources(report));
    });
  });
}

}  // namespace

void show_findings(Document& out, const Analysis& report) {
  const std::vector<Finding>& findings = report.found.findings;
  add_cards(out, findings);
  if (!out.is_page()) out.add(Text::heading, findings.empty() ? "Findings: none" : "Findings");
  if (out.is_page() && findings.empty()) out.add(Text::paragraph, "None.");
  if (findings.empty()) out.add(Text::paragraph, where_the_time_is(report), 2);
  for (std::size_t i = 0; i < findings.size() && !out.is_page(); ++i) {
    out.add(Text::alert, formatted("{}. {}: {}", i + 1, findings[i].title, findings[i].stake), 2);
    if (out.is_summary() && i >= 3) continue;
    out.add(Text::paragraph, evidence_of(findings[i]), 5);
    out.add(Text::aside, findings[i].cure, 5);
  }
  if (!report.found.unjudged.empty()) out.add(Text::aside, unjudged_text(report.found.unjudged), 2);
}

void show_remarks(Document& out, const Analysis& report) {
  const std::vector<Finding>& remarks = report.found.remarks;
  if (out.is_page() || remarks.empty()) return add_cards(out, remarks);
  std::vector<std::string> titles;
  titles.reserve(remarks.size());
  for (const Finding& it : remarks)
    titles.push_back(it.stake.empty() ? it.title : formatted("{} ({})", it.title, it.stake));
  if (out.is_summary())
    return out.add(Text::aside, "Remarks, which claim no time: " + joined(titles, "; "));
  out.add(Text::heading, "Remarks, which claim no time");
  for (std::size_t i = 0; i < remarks.size(); ++i) {
    out.add(Text::paragraph, formatted("{}: {}", titles[i], evidence_of(remarks[i])), 2);
    out.add(Text::aside, remarks[i].cure, 5);
  }
}

void write_findings(JsonWriter& json, const Analysis& report) {
  write_list(json.key("findings"), report.found.findings, report);
  json.field("where_the_time_is", where_the_time_is(report));
  write_list(json.key("remarks"), report.found.remarks, report);
  json.key("unjudged").objects(report.found.unjudged, [&](const Unjudged& it) {
    json.field("id", it.id).field("why", it.why);
  });
}

}  // namespace kp
