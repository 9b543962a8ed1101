// Walks the user's list of libraries, from our own entry on.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/head/library.hpp"
#include "runtime/head/run_state.hpp"
#include "runtime/kokkos/tuning_callbacks.hpp"

namespace kp {

/// Tools that a program chose through `KokkosTools::get_event_set`.
struct Selection {
  std::string names;
  std::string options;
};

/// A tool that the list asks for: ours if it has a definition, else a foreign library.
struct ListedTool {
  Context context(const RunState& run) const {
    return {run, run.chain.size(), sequence, next_entry};
  }

  std::string name;
  const ToolDefinition* definition;
  Callbacks callbacks;
  int sequence;
  std::string next_entry;
  TuningCallbacks tuning = {};  ///< Only for the one tool that gets them.
};

using TakeTool = std::function<void(const ListedTool&)>;

/// Finds the tools of `selection`, or else of the list in which we are number `sequence`. `take`
/// must initialise a foreign tool before it returns: that may open the next entry.
void load_tools(RunState& run, int sequence, const std::optional<Selection>& selection,
                const TakeTool& take);

}  // namespace kp
