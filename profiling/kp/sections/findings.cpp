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
  write_list(json.key("remarks"), report.found.remarks, report);
  json.key("unjudged").objects(report.found.unjudged, [&](const Unjudged& it) {
    json.field("id", it.id).field("why", it.why);
  });
}

}  // namespace kp
