#include <algorithm>
#include <memory>

#include "figures/gpu_kernels.hpp"
#include "findings/findings.hpp"
#include "render/names.hpp"
#include "runtime/base/text.hpp"
#include "sections/notes.hpp"
#include "sections/tables.hpp"
#include "sections/views.hpp"

namespace kp {
namespace {

using Style = Terminal::Style;

void show_command(Terminal& out, const Program& program) {
  if (!program.command.empty())
    out.paragraph(shortened(joined(program.command, " "), out.width()), Style::bold);
}

void show_notes(Terminal& out, const std::vector<std::string>& notes, std::size_t most) {
  for (std::size_t i = 0; i < std::min(notes.size(), most); ++i)
    out.paragraph(notes[i], Style::alert);
  if (notes.size() > most)
    out.paragraph(formatted("The full report has {}.", counted(notes.size() - most, "more note")),
                  Style::alert);
}

/// What comes before all figures. Returns whether there are any.
bool show_opening(Terminal& out, const Program& program, const ProgramReport* report,
                  const std::vector<std::string>& notes) {
  show_command(out, program);
  if (report != nullptr) show_notes(out, words_on(report->endings), SIZE_MAX);
  show_notes(out, notes, SIZE_MAX);
  if (report != nullptr && report->profile.has_no_figures())
    show_notes(out, report->notes, SIZE_MAX);
  return report != nullptr && !report->profile.has_no_figures();
}

std::unique_ptr<const ProgramReport> report_on(const Program& program) {
  return program.profile ? std::make_unique<const ProgramReport>(program) : nullptr;
}

void show_headline(Terminal& out, const ProgramReport& report, std::size_t most_notes) {
  const std::vector<std::string> lines = headline_of(report);
  for (const std::string& line : lines)
    out.paragraph(line, Style::plain, &line == lines.data() ? 0 : 2);
  show_notes(out, report.notes, most_notes);
}

std::string evidence_of(const Finding& finding) {
  return finding.source.empty() ? finding.evidence
                                : formatted("{} Source: {}", finding.evidence, finding.source);
}

void show_kernels(Terminal& out, const ProgramReport& report, std::size_t rows) {
  out.table(kernel_table(report), rows);
  if (!report.sources.advice().empty()) out.paragraph(report.sources.advice(), Style::faint, 2);
}

void show_findings(Terminal& out, const std::vector<Finding>& findings, std::size_t most) {
  out.heading(findings.empty() ? "Findings: none" : "Findings");
  for (std::size_t i = 0; i < findings.size(); ++i) {
    out.paragraph(formatted("{}. {}: {}", i + 1, findings[i].title, findings[i].stake),
                  Style::alert, 2);
    if (i >= most) continue;
    out.paragraph(evidence_of(findings[i]), Style::plain, 5);
    out.paragraph(findings[i].cure, Style::faint, 5);
  }
}

std::string title_of(const Finding& remark) {
  return remark.stake.empty() ? remark.title : formatted("{} ({})", remark.title, remark.stake);
}

}  // namespace

void show_summary(Terminal& terminal, const Program& program,
                  const std::vector<std::string>& notes) {
  constexpr std::size_t kMostNotes = 3;
  if (const auto made = report_on(program); show_opening(terminal, program, made.get(), notes)) {
    const ProgramReport& report = *made;
    const Findings found = findings_in(report);
    show_headline(terminal, report, kMostNotes);
    show_findings(terminal, found.findings, 3);
    std::vector<std::string> remarks;
    remarks.reserve(found.remarks.size());
    for (const Finding& remark : found.remarks) remarks.push_back(title_of(remark));
    if (!remarks.empty())
      terminal.paragraph("Remarks, which claim no time: " + joined(remarks, "; "), Style::faint);
    show_kernels(terminal, report, 5);
    terminal.table(gpu_tables(report)[0], 5);
    terminal.table(region_table(report), 3);
    terminal.table(hot_function_table(report), 4);
    if (report.account_shares[Part::mpi_wait].value +
            report.account_shares[Part::mpi_transfer].value >=
        0.01)
      terminal.table(mpi_table(report), 3);
    terminal.heading(memory_headline_of(report));
  }
  show_positions(terminal, program, 5);
  show_flight_records(terminal, program.flight_records, 0, 5);
}

void show_report(Terminal& terminal, const Program& program, const std::vector<std::string>& notes,
                 std::size_t rows) {
  const auto made = report_on(program);
  if (!show_opening(terminal, program, made.get(), notes)) {
    show_positions(terminal, program, rows);
    return show_flight_records(terminal, program.flight_records, rows, rows);
  }

  const ProgramReport& report = *made;
  const Findings found = findings_in(report);
  show_headline(terminal, report, report.notes.size());
  show_positions(terminal, program, rows);
  show_findings(terminal, found.findings, found.findings.size());
  if (!found.remarks.empty()) terminal.heading("Remarks, which claim no time");
  for (const Finding& remark : found.remarks) {
    terminal.paragraph(formatted("{}: {}", title_of(remark), evidence_of(remark)), Style::plain, 2);
    terminal.paragraph(remark.cure, Style::faint, 5);
  }
  show_kernels(terminal, report, rows);
  for (const Table& table : gpu_tables(report)) terminal.table(table, rows);
  terminal.table(region_table(report), rows);
  for (const auto table :
       {hot_function_table, other_threads_table, hot_line_table, thread_share_table})
    terminal.table(table(report), rows);
  terminal.table(mpi_table(report), rows);
  terminal.table(call_tree_table(report, 3 * rows), SIZE_MAX);
  terminal.heading(memory_headline_of(report));
  for (const SpaceProfile& space : report.profile.spaces)
    terminal.table(peak_table(report, space), rows);
  terminal.table(leak_table(report), rows);
  terminal.table(copy_direction_table(report), rows);
  terminal.table(copy_caller_table(report), rows);
  terminal.table(mpi_size_table(report), rows);
  terminal.table(peer_table(report, rows), SIZE_MAX);
  for (const Table& table : further_tables(report)) terminal.table(table, rows);
  for (const Table& table : rank_spread_tables(report)) terminal.table(table, SIZE_MAX);
  show_flight_records(terminal, program.flight_records, rows, rows);
}

}  // namespace kp
