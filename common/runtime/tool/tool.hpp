// What a tool is. See docs/writing-a-tool.md.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/state/events.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

struct ToolSpec {
  std::string_view name;
  std::string_view summary;
  SettingList settings = {};
};

/// What a tool asks for, in its constructor. The runtime does no work that no tool wants.
struct Wants {
  KindSet events = 0;
  KindSet timed = 0;   ///< The events that need the clock.
  KindSet fenced = 0;  ///< The frames that need an idle device at both ends.
  bool begin = true;   ///< False spares the calls of a `begin` that has nothing to do in this run.
  bool device_times_replace_fences = false;
  /// `begin` then runs after the clock is read, so its cost counts towards the frame.
  bool start_time_in_begin = false;
  bool allocation_sites = false;
  bool to_end_the_chain = false;
  bool to_filter = false;                ///< `selects` decides which kernels the later tools see.
  bool to_sample = false;                ///< So does `samples`.
  bool samples_at_fixed_stride = false;  ///< Then estimates behind it can have no interval.
  bool cost_of_tools = false;            ///< Fills each thread's CostMeter.
  /// Every event costs it little and about the same, so that the meter need not time them all.
  bool has_steady_cost = false;
  bool to_wrap_frames = false;  ///< `after_successors` is called for frames too.
};

/// A tool's place in the run.
struct Context {
  Run& run;
  Reach position;          ///< Among the tools of the chain.
  int sequence;            ///< Kokkos's load sequence.
  std::string next_entry;  ///< As the user wrote it; empty at the end of the list.
};

/// Event handlers run on the program's threads, several at once. Keep state in a PerThread.
class Tool {
 public:
  enum class Step : std::uint8_t { start, begin, end, report };

  explicit Tool(Context context) : context_(std::move(context)) {
    count_traffic_in(run().own_traffic);
  }
  virtual ~Tool() = default;
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;

  virtual void begin(const Frame& /*frame*/) {}
  virtual void end(const Frame& /*frame*/) {}
  /// A mark or a DualView event.
  virtual void instant(const Frame& /*frame*/) {}
  virtual void memory(const MemoryEvent& /*event*/) {}
  virtual void section(const Section& /*section*/, SectionStep /*step*/) {}
  virtual void metadata(const std::string& /*key*/, const std::string& /*value*/) {}

  // What other tools publish; `caller` is the publishing thread.
  virtual void device_activity(Thread& /*caller*/, const DeviceActivity& /*activity*/) {}
  virtual void counter(Thread& /*caller*/, const Counter& /*counter*/) {}

  /// Asked once per kernel path and thread.
  virtual bool selects(const Path& /*kernel*/) { return true; }
  /// Asked at each launch that the filters before this tool let through; but see HeldBack.
  virtual bool samples(Thread& /*thread*/, const Path& /*kernel*/) { return true; }
  /// The later tools have taken `step`; for `start` and `report` there is no frame.
  virtual void after_successors(Step /*step*/, const Frame* /*frame*/) {}

  /// Publishes what is still pending, while the program's threads run.
  virtual void prepare_report(Occasion /*occasion*/) {}
  /// Runs with every other thread paused; more events may follow unless `report.is_last()`.
  virtual void report(const Report& /*report*/) {}
  /// Like `report`, at intervals: saves what should survive a kill.
  virtual void checkpoint(const Report& /*report*/) {}
  /// Runs in a crash handler: only what is async-signal-safe.
  virtual void salvage() const {}

  const Wants& wanted() const { return wants; }

 protected:
  const Context& context() const { return context_; }
  Run& run() const { return context_.run; }
  const Settings& settings() const { return run().settings; }
  const Output& output() const { return run().output; }

  /// `(sequence is 0, version: 20240906)`, which ends most banners.
  std::string sequence_note() const {
    return formatted("(sequence is {}, version: {})", context_.sequence, run().interface_version);
  }

  Wants wants;

 private:
  Context context_;
};

/// How the runtime makes a tool, and which of the costliest handlers it need not call.
struct ToolDefinition {
  ToolSpec spec;
  std::string_view library;  ///< Such as `kp_space_time_stack`.
  std::unique_ptr<Tool> (*create)(const Context&);
  bool handles_begin;
  bool handles_end;

  template <class T>
  static ToolDefinition of(std::string_view library_name) {
    return {T::spec(), library_name,
            [](const Context& context) -> std::unique_ptr<Tool> {
              return std::make_unique<T>(context);
            },
            !std::is_same_v<decltype(&T::begin), decltype(&Tool::begin)>,
            !std::is_same_v<decltype(&T::end), decltype(&Tool::end)>};
  }
};

}  // namespace kp

/// Declares the tool of this source file. kp_add_tool() sets the two other macros.
#define KP_DEFINE_TOOL(Class)                                                   \
  const kp::ToolDefinition& KP_TOOL_FUNCTION() {                                \
    static const auto* const definition =                                       \
        new kp::ToolDefinition(kp::ToolDefinition::of<Class>(KP_TOOL_LIBRARY)); \
    return *definition;                                                         \
  }
