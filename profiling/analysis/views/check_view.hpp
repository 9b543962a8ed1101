#pragma once

#include "model/check_summary.hpp"
#include "views/terminal.hpp"

namespace kp {

void show_faults(Terminal& terminal, const CheckSummary& summary);
void show_coverage(Terminal& terminal, const CheckSummary& summary);

}  // namespace kp
