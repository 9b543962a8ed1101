// The words and tables for host kernels, which a report and a kernel's own report share.
#pragma once

#include "figures/report.hpp"
#include "render/page.hpp"
#include "render/table.hpp"

namespace kp {

/// Those that have a verdict: none, unless the run had `--counters`.
const std::vector<HostKernelFigures>& counted_kernels(const ProgramReport& report);
/// A few words that narrow the verdict down; may be empty.
std::string verdict_detail(const HostKernelFigures& kernel);
/// The verdict, and each piece of its evidence.
PathFacts verdict_facts(const ProgramReport& report, const HostKernelFigures& kernel);
Table touched_view_table(const std::vector<HostKernelFigures>& kernels, bool names_kernels);

}  // namespace kp
