// The verdict of `kp report --limit`.
#pragma once

#include "render/document.hpp"
#include "studies/limits.hpp"

namespace kp {

void show_limits(Document& out, const ProgramReport& report, const std::vector<LimitCheck>& checks);

}  // namespace kp
