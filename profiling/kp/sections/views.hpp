// Each way of laying out the models. None of them works out a figure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "figures/report.hpp"
#include "render/document.hpp"
#include "studies/diff.hpp"
#include "studies/scaling.hpp"

namespace kp {

/// What fits one screen.
void show_summary(Terminal& terminal, const Program& program,
                  const std::vector<std::string>& notes);
/// `rows` is the most that a table shows.
void show_report(Terminal& terminal, const Program& program, const std::vector<std::string>& notes,
                 std::size_t rows);
/// A line on each; then the first `whole` with their events and memory.
void show_flight_records(Terminal& terminal, const std::vector<FlightRecord>& records,
                         std::size_t whole, std::size_t rows);
/// Where the ranks of a running or stopped job are, and why they do not move.
void show_positions(Terminal& terminal, const Program& program, std::size_t rows);

Document document_of(const ProgramDiff& diff, const DiffRules& rules, std::size_t rows);
/// What was not compared, and the tally of verdicts. Empty for one program a side.
Document overview_of(const Diff& diff);
/// All of those in one.
Document document_of(const Diff& diff, std::size_t rows);
std::string json_of(const Diff& diff);
std::vector<std::string> page_data_of(const Diff& diff);

Document document_of(const Scaling& scaling, std::size_t rows);
std::string json_of(const Scaling& scaling);
std::string csv_of(const Scaling& scaling);
std::string page_data_of(const Scaling& scaling);

// Each of these is of one program. The functions that follow join them.
std::string json_of(const ProgramReport& report);
std::string csv_rows_of(const ProgramReport& report);
/// `stem` goes under every stack, if it is not empty.
std::string folded_view(const ProgramReport& report, const std::string& stem);
std::string page_data_of(const ProgramReport& report);

/// The last program's report, which holds the others.
std::string json_view(const std::vector<std::string>& programs);
std::string csv_heading();
std::string html_view(const std::vector<std::string>& programs);
/// Whether a file that starts with `text` is a page of ours.
bool is_a_page(std::string_view text);

}  // namespace kp
