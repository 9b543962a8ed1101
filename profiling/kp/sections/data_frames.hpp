// Tables for data frames: a row for each thing, a column for each figure, and no rows of totals.
#pragma once

#include <string>
#include <vector>

#include "figures/report.hpp"
#include "render/csv.hpp"

namespace kp {

std::vector<std::string> tidy_table_names();

/// `table` is one of those names; or empty for the plain CSV, whose last row is the top level's.
Csv blank_csv(std::string_view table);
void add_rows(Csv& csv, std::string_view table, const ProgramReport& report);

}  // namespace kp
