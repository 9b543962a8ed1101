// The tables of a report. One with no rows is not shown.
#pragma once

#include "figures/report.hpp"
#include "render/table.hpp"

namespace kp {

Table kernel_table(const ProgramReport& report);
Table region_table(const ProgramReport& report);
Table region_rank_table(const ProgramReport& report);
/// The largest `most` paths. Rows for what is left out, and for the top level's own time, make each
/// level add up.
Table call_tree_table(const ProgramReport& report, std::size_t most);

Table hot_function_table(const ProgramReport& report);
Table other_threads_table(const ProgramReport& report);
Table hot_line_table(const ProgramReport& report);
/// Of the kernels that have enough samples to tell.
Table thread_share_table(const ProgramReport& report);

Table peak_table(const ProgramReport& report, const SpaceProfile& space);
Table leak_table(const ProgramReport& report);
Table copy_direction_table(const ProgramReport& report);
Table copy_caller_table(const ProgramReport& report);

Table mpi_table(const ProgramReport& report);
Table mpi_size_table(const ProgramReport& report);
/// There may be millions of pairs, so it comes cut, with a row for the rest.
Table peer_table(const ProgramReport& report, std::size_t most_pairs);

/// Those of the sections and of each metric.
std::vector<Table> further_tables(const ProgramReport& report);
/// The least, mean and greatest over the ranks, with a table for each unit.
std::vector<Table> rank_spread_tables(const ProgramReport& report);
Table rank_table(const ProgramReport& report);

}  // namespace kp
