// The sections of a program's report. Each shows itself to people, and writes its keys for scripts.
#pragma once

#include "findings/findings.hpp"
#include "render/document.hpp"
#include "sections/endings.hpp"

namespace kp {

enum class Grouping : std::uint8_t { by_region, by_function };

/// The figures, with what was found in them.
struct Analysis : ProgramReport {
  Analysis(const Program& of_program, const std::vector<std::string>& further_notes, Grouping how);

  Grouping grouping;
  Findings found;
  std::vector<Ending> endings;
  /// What a reader must know to trust the figures, the most pressing first.
  std::vector<std::string> notes;
};

void show_headline(Document& out, const Analysis& report);
void write_headline(JsonWriter& json, const Analysis& report);
void show_findings(Document& out, const Analysis& report);
void show_remarks(Document& out, const Analysis& report);
void write_findings(JsonWriter& json, const Analysis& report);
void show_call_graph(Document& out, const Analysis& report);
void show_kernels(Document& out, const Analysis& report);
void write_labels(JsonWriter& json, const Analysis& report);
void show_host_kernels(Document& out, const Analysis& report);
void write_host_kernels(JsonWriter& json, const Analysis& report);
void show_gpu(Document& out, const Analysis& report);
void write_gpu(JsonWriter& json, const Analysis& report);
void show_regions(Document& out, const Analysis& report);
void show_functions(Document& out, const Analysis& report);
void write_functions(JsonWriter& json, const Analysis& report);
void show_hot_spots(Document& out, const Analysis& report);
void write_hot_spots(JsonWriter& json, const Analysis& report);
void show_mpi(Document& out, const Analysis& report);
void write_mpi(JsonWriter& json, const Analysis& report);
void show_io(Document& out, const Analysis& report);
void write_io(JsonWriter& json, const Analysis& report);
void show_call_tree(Document& out, const Analysis& report);
void write_call_tree(JsonWriter& json, const Analysis& report);
void show_memory(Document& out, const Analysis& report);
void write_memory(JsonWriter& json, const Analysis& report);
void show_copies(Document& out, const Analysis& report);
void write_copies(JsonWriter& json, const Analysis& report);
void show_measurements(Document& out, const Analysis& report);
void write_measurements(JsonWriter& json, const Analysis& report);
void show_ranks(Document& out, const Analysis& report);

// These two need no profile.
/// Where the ranks of a running or stopped job are, and why they do not move.
void show_positions(Document& out, const Program& program);
void write_positions(JsonWriter& json, const Analysis& report);
void show_flight_records(Document& out, const std::vector<FlightRecord>& records);

// For the sections' own use.
inline constexpr std::string_view kWhyUnseen =
    "That happens when the program puts callbacks of its own in place of the tools', or pauses the "
    "tools.";
inline Cell cell_of(Clock clock) {
  return {std::string(name_of(clock)), static_cast<double>(clock)};
}
std::vector<std::string> notes_on(const ProgramReport& report);
/// Empty unless the run was long enough without a core to distrust its times.
std::string note_on_cores(const ProgramReport& report);
/// `nodes` are the label's paths.
void show_gpu_kernel(Document& out, const ProgramReport& report, const Label& kernel,
                     const std::vector<NodeId>& nodes);
void write_call(JsonWriter& json, const ProgramReport& report, const CallPlace& call);
/// The parts that have any of `whole`, for a bar on the page.
void write_parts(JsonWriter& json, const ProgramReport& report, std::string_view key,
                 const Account& account, double whole);

}  // namespace kp
