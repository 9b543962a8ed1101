#pragma once

#include <map>
#include <vector>

#include "runtime/base/scope.hpp"
#include "runtime/kokkos/tuning_callbacks.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

/// The foreign tool that the calling thread is in, or null. The head is in the global scope, so
/// such a tool's calls to its own `kokkosp_*` functions land in ours, which hand them back.
const Callbacks* running_foreign_tool();
inline thread_local const Callbacks* t_running_tool = nullptr;

/// Drives a library that is not from this build through its `kokkosp_*` symbols, as Kokkos would.
class ForeignTool : public Tool {
 public:
  /// Initialises the library.
  ForeignTool(const Context& context, const Callbacks& callbacks,
              const TuningCallbacks& tuning = {});

  /// Calls one of the library's functions, if it has it and is still running.
  template <class Function, class... Args>
  void call(Function function, Args... args) {
    if (function == nullptr || dismissed_.load(std::memory_order_relaxed)) return;
    const ValueFor<const Callbacks*> tool(t_running_tool, &callbacks_);
    function(args...);
  }
  const TuningCallbacks& tuning() const { return tuning_; }

  bool takes_arguments() const { return callbacks_.parse_args != nullptr; }
  void pass_arguments(std::vector<std::string> words);
  void print_help(std::string program);
  void finalize();

  void begin(const Frame& frame) override;
  void end(const Frame& frame) override;
  void instant(const Frame& frame) override;
  void memory(const MemoryEvent& event) override;
  void section(const Section& section, SectionStep step) override;
  void metadata(const std::string& key, const std::string& value) override;
  void prepare_report(Occasion occasion) override;
  void report(const Report& report) override;

 private:
  Callbacks callbacks_;
  TuningCallbacks tuning_;
  PerThread<std::vector<std::uint64_t>> open_ids_;
  std::map<std::uint32_t, std::uint32_t> section_ids_;
  std::atomic<bool> dismissed_{false};
};

}  // namespace kp
