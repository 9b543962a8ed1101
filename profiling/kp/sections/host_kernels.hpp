// The words and tables for host kernels, which a report and a kernel's own report share.
#pragma once

#include "figures/host_kernels.hpp"
#include "render/page.hpp"
#include "render/table.hpp"

namespace kp {

/// The verdict, and each piece of its evidence.
PathFacts verdict_facts(const ProgramReport& report, const HostKernelFigures& kernel);
Table touched_view_table(const std::vector<HostKernelFigures>& kernels, bool names_kernels);

}  // namespace kp
