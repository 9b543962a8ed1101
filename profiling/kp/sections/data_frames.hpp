// Tables for data frames: a row for each thing, a column for each figure, and no rows of totals.
#pragma once

#include <string>
#include <vector>

#include "figures/report.hpp"

namespace kp {

std::vector<std::string> tidy_table_names();

// `table` is one of those names.
std::string tidy_heading(std::string_view table);
std::string tidy_rows(std::string_view table, const ProgramReport& report);

}  // namespace kp
