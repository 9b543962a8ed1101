// Walks the user's list of libraries, from our own entry on.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/head/library.hpp"
#include "runtime/head/run_state.hpp"
#include "runtime/kokkos/tuning_callbacks.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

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

class Loader {
 public:
  /// `take` must initialise a foreign tool before it returns: that may open the next entry.
  Loader(RunState& run, std::function<void(const ListedTool&)> take)
      : run_(run), take_(std::move(take)) {}

  /// For a library that Kokkos or another tool opened as number `sequence`.
  void load_list(int sequence);
  /// For the single library linked into the program.
  void load_selection(const std::string& names);

 private:
  void load_entry();
  void take_native(const Library& library);
  void take_foreign(void* handle);
  TuningCallbacks tuning_for(const std::string& entry, const TuningCallbacks& offered);
  void* open(const std::string& entry);
  std::string next_entry() const;

  RunState& run_;
  std::function<void(const ListedTool&)> take_;
  std::vector<std::string> entries_;
  std::size_t current_ = 0;
  int sequence_offset_ = 0;
  std::optional<std::string> selection_;
  std::vector<void*> foreign_handles_;
  bool hears_tuning_ = false;
  std::string tuner_;
};

}  // namespace kp
