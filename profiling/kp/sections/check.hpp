#pragma once

#include "render/document.hpp"
#include "studies/check_summary.hpp"

namespace kp {

void show_faults(Document& out, const CheckSummary& summary);
void show_coverage(Document& out, const CheckSummary& summary);

}  // namespace kp
