// The page's plots.
#pragma once

#include "figures/report.hpp"
#include "render/plot.hpp"
#include "studies/scaling.hpp"

namespace kp {

Plot trend_plot(const ProgramReport& report, NodeId id);
Plot memory_plot(const ProgramReport& report, const SpaceProfile& space);
std::vector<Plot> scaling_plots(const Scaling& scaling);

}  // namespace kp
