// All that is known of one kernel: for `kp report --kernel`, and for the page's panel.
#pragma once

#include "render/page.hpp"
#include "sections/sections.hpp"

namespace kp {

/// Those with that label, or else the one whose label holds that text. Throws if there are several
/// of those.
std::vector<const Label*> kernels_named(const ProgramReport& report, const std::string& name);

/// Of the stack with the most of a path's time, such as `step <- main`; may be empty.
std::string callers_text(const ProgramReport& report, NodeId id);

void show_kernel(Document& out, const Analysis& report, const Label& kernel);

/// What the panel shows of a kernel beyond what any path has.
struct KernelDetails {
  KernelDetails(const ProgramReport& report, const Label& kernel, bool with_source);

  PathFacts facts;
  std::string listing;
};

}  // namespace kp
