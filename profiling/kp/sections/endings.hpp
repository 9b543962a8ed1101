// How the ranks of a program ended, for those that did not end well.
#pragma once

#include <string>
#include <vector>

#include "figures/report.hpp"

namespace kp {

/// The ranks that ended in the same way and place.
struct Ending {
  const End* first;
  std::vector<int> ranks;
  SourceList source;  ///< The user's line that crashed, threw or aborted, if it is known.
  std::string sentence = {};
  /// Empty unless memory may have run out.
  std::string live_views = {};
};

/// The likeliest cause comes first, and the ranks that were only stopped for it last. A plain
/// return from `main` already has its warning, so it is told only on request.
std::vector<Ending> endings_in(const ProgramReport& report, bool with_plain_exits = false);

/// The first few, as paragraphs.
std::vector<std::string> words_on(const std::vector<Ending>& endings);

}  // namespace kp
