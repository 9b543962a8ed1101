// Each way of showing the models.
#pragma once

#include <string>
#include <string_view>

#include "comparison.hpp"
#include "findings.hpp"
#include "flight_record.hpp"
#include "overview.hpp"
#include "views/terminal.hpp"

namespace kp {

/// What fits one screen.
void show_summary(Terminal& terminal, const Overview& overview);
/// `rows` is the most that a table shows.
void show_report(Terminal& terminal, const Overview& overview, std::size_t rows);
void show_changes(Terminal& terminal, const std::vector<Change>& changes, double tolerance,
                  std::size_t rows);
void show_flight_record(Terminal& terminal, const FlightRecord& record, std::size_t rows);

std::string json_view(const Overview& overview);
std::string csv_view(const Overview& overview);
std::string folded_view(const Overview& overview);
std::string html_view(const Overview& overview);

/// Such as `120 ms, 12.0% of the run`.
std::string stake_text(const Finding& finding, const Overview& overview);

// The files in page/.
extern const std::string_view kPageHtml;
extern const std::string_view kPageStyle;
extern const std::string_view kPageScript;

}  // namespace kp
