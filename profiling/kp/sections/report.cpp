#include "sections/report.hpp"

#include "figures/functions.hpp"
#include "render/names.hpp"

namespace kp {
namespace {

struct ReportSection {
  const char* id;
  const char* title;
  void (*show)(Document&, const Analysis&);
  void (*write)(JsonWriter&, const Analysis&);
};

constexpr std::array<ReportSection, 18> kReportSections{{
    {"headline", "", show_headline, write_headline},
    {"positions", "Where the ranks were",
     [](Document& out, const Analysis& report) { show_positions(out, report.program); },
     write_positions},
    {"findings", "Findings", show_findings, write_findings},
    {"remarks", "Remarks, which claim no time", show_remarks, nullptr},
    {"trends", "Over the run", show_call_graph, nullptr},
    {"kernels", "Kernels", show_kernels, write_labels},
    {"host", "On the host", show_host_kernels, write_host_kernels},
    {"gpu", "On the GPU", show_gpu, write_gpu},
    {"regions", "Regions", show_regions, nullptr},
    {"functions", "Functions", show_functions, write_functions},
    {"hot", "Hot spots", show_hot_spots, write_hot_spots},
    {"mpi", "MPI", show_mpi, write_mpi},
    {"io", "I/O", show_io, write_io},
    {"tree", "Call tree", show_call_tree, write_call_tree},
    {"memory", "Memory", show_memory, write_memory},
    {"copies", "Copies", show_copies, write_copies},
    {"further", "Sections and metrics", show_measurements, write_measurements},
    {"ranks", "Ranks", show_ranks, nullptr},
}};

}  // namespace

Analysis::Analysis(const Program& of_program, const std::vector<std::string>& further_notes,
                   Grouping how)
    : ProgramReport(of_program),
      grouping(how),
      found(findings_in(*this)),
      endings(endings_in(*this)),
      notes(notes_on(*this)) {
  notes.insert(notes.end(), further_notes.begin(), further_notes.end());
}

void show_tags(Document& out, const Tags& tags) {
  if (!tags.empty()) out.add(Text::paragraph, "Tags: " + text_of(tags));
}

void show_report(Document& out, const Program& program, const std::vector<std::string>& notes,
                 Grouping grouping) {
  std::optional<Analysis> report;
  if (program.profile) report.emplace(program, std::vector<std::string>(), grouping);
  if (!program.command.empty()) out.add(Text::title, joined(program.command, " "));
  out.section("notes", "");
  if (report) show_tags(out, report->profile.tags);
  for (const std::string& text : report ? words_on(report->endings) : std::vector<std::string>())
    out.add(Text::alert, text);
  if (const std::string text = report ? note_on_cores(*report) : ""; !text.empty())
    out.add(Text::alert, text);
  for (const std::string& note : notes) out.add(Text::alert, note);
  if (report && !report->profile.has_no_figures()) {
    for (const ReportSection& section : kReportSections) {
      out.section(section.id, section.title);
      section.show(out, *report);
    }
  } else {
    for (std::size_t i = 0; report && i < report->notes.size(); ++i)
      out.add(Text::alert, report->notes[i]);
    show_positions(out, program);
  }
  out.section("flight", "Flight records");
  show_flight_records(out, program.flight_records);
}

std::string json_of(const Analysis& report) {
  JsonWriter json;
  json.object([&] {
    json.field("format", "kokkos-tools-report").field("version", 1);
    for (const ReportSection& section : kReportSections) {
      if (section.write != nullptr) section.write(json, report);
    }
  });
  return json.take();
}

std::string joined_reports(const std::vector<std::string>& programs) {
  const std::string& last = programs.back();
  return formatted("{},\"other_programs\":[{}]}}\n",
                   std::string_view(last).substr(0, last.rfind('}')),
                   joined({programs.begin(), programs.end() - 1}, ","));
}

std::string folded_stacks(const ProgramReport& report, Grouping grouping, const std::string& stem) {
  const CallTree tree = grouping == Grouping::by_function ? FunctionTree(report).tree : report.tree;
  const std::vector<double> self = tree.self_times();
  std::string out;
  for (NodeId id = kRoot; id < tree.size(); ++id) {
    const double microseconds = std::round(report.per_rank(self[id]) * 1e6);
    if (microseconds == 0) continue;
    std::vector<std::string> names =
        id == kRoot ? std::vector{report.name_of(id)} : tree.path_to(id);
    if (!stem.empty()) names.insert(names.begin(), stem);
    for (std::string& name : names) name = replace_all(printable(name), ";", ":");
    append(out, "{} {:.0f}\n", joined(names, ";"), microseconds);
  }
  return out;
}

}  // namespace kp
