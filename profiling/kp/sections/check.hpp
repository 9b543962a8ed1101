#pragma once

#include "render/terminal.hpp"
#include "studies/check_summary.hpp"

namespace kp {

void show_faults(Terminal& terminal, const CheckSummary& summary);
void show_coverage(Terminal& terminal, const CheckSummary& summary);

}  // namespace kp
