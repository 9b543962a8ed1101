#pragma once

#include "render/document.hpp"
#include "studies/check_summary.hpp"

namespace kp {

/// `has_failed` if the command did. Callers may add their advice between these two.
void show_verdict(Document& out, const CheckSummary& summary, bool has_failed);
void show_coverage(Document& out, const CheckSummary& summary);

}  // namespace kp
