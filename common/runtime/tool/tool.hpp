// What a tool is. See docs/writing-a-tool.md.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/state/events.hpp"
#include "runtime/tool/common_services.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

struct ToolDefinition;

struct ToolSpec {
  std::string_view name;
  std::string_view summary;
  SettingList settings = {};
  /// The libraries of ours that `kp` must preload for it, between blanks.
  std::string_view preload = {};
  /// A tool that its library holds too, and that goes before it if the settings ask for that one.
  const ToolDefinition& (*companion)() = nullptr;
  bool (*is_asked_for)(const Settings&) = nullptr;  ///< For such a companion.

  /// With its companion's.
  SettingList all_settings() const;
};

/// A gate decides which kernels the tools after it see.
enum class Gate : std::uint8_t {
  none,
  by_path,    ///< With `passes_path`.
  by_launch,  ///< With `passes_launch`.
};

struct Verdict {
  bool passes = true;
  /// How many of the thread's next launches do not pass either. The gate is not asked about them.
  std::uint32_t held_back_next = 0;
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
  Gate gate = Gate::none;
  bool cost_of_tools = false;  ///< Fills each thread's CostMeter.
  /// Under a budget it can do with the frames that are timed; see Pick. All tools must agree.
  bool takes_samples = false;
  /// Every event costs it little and about the same, so that the meter need not time them all.
  bool has_steady_cost = false;
};

/// A tool's place in the run.
struct Context {
  const Run& run;
  Reach position;          ///< Among the tools of the chain.
  int sequence;            ///< Kokkos's load sequence.
  std::string next_entry;  ///< As the user wrote it; empty at the end of the list.

  /// False for a kernel that a gate before the tool never passes.
  bool sees(const Path* path) const {
    return path == nullptr || path->parent == nullptr || path->reach > position;
  }
};

/// Event handlers run on the program's threads, several at once. Keep state in a PerThread.
class Tool : public Sheltered {
 public:
  explicit Tool(Context context) : context_(std::move(context)) {
    count_traffic_in(run().own_traffic);
  }
  virtual ~Tool() = default;
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;

  virtual void begin(const Frame& /*frame*/) {}
  virtual void end(const Frame& /*frame*/) {}
  /// In place of both, for a copy or call that was not timed, since its bytes still count.
  virtual void count(const Frame& /*frame*/) {}
  /// A mark or a DualView event.
  virtual void instant(const Frame& /*frame*/) {}
  virtual void memory(const MemoryEvent& /*event*/) {}
  virtual void section(const Section& /*section*/, SectionStep /*step*/) {}
  virtual void metadata(const std::string& /*key*/, const std::string& /*value*/) {}

  /// Asked once per kernel path and thread.
  virtual bool passes_path(const Path& /*kernel*/) { return true; }
  /// Asked of a gate by path for each label that is about to be folded. Those that it picks get a
  /// path of their own, marked `Folding::picked`.
  virtual bool picks_label(Kind /*kind*/, std::string_view /*label*/) { return false; }
  /// Asked at each launch that the gates before this one let through. Only the first such gate of
  /// a chain `may_decide_ahead`.
  virtual Verdict passes_launch(Thread& /*thread*/, const Path& /*kernel*/,
                                bool /*may_decide_ahead*/) {
    return {};
  }
  /// A second tool that goes to the end of the chain, for what must follow the later tools.
  virtual std::unique_ptr<Tool> make_closing_part(const Context& /*context*/) { return nullptr; }

  /// Publishes what is still pending, while the program's threads run.
  virtual void prepare_report(Occasion /*occasion*/) {}
  /// Runs with every other thread paused; more events may follow unless `report.is_last()`.
  virtual void report(const Report& /*report*/) {}
  /// At intervals, in a pause: copies what should survive a kill, and writes nothing.
  virtual void checkpoint(const Report& /*report*/) {}
  /// Writes that copy, while the program's threads run again.
  virtual void finish_checkpoint() {}
  /// Saves buffers in a dying process, maybe in a signal handler: only what is async-signal-safe.
  virtual void salvage() const {}
  /// After a crash and its checkpoint, on a thread of the head, which gives up on it if need be.
  virtual void explain_crash() {}

  const Wants& wanted() const { return wants; }

 protected:
  const Context& context() const { return context_; }
  const Run& run() const { return context_.run; }
  const Settings& settings() const { return run().settings; }
  const Output& output() const { return run().output; }

  Timing timing() const { return run().head.timing_for(wants); }

  /// `(sequence is 0, version: 20240906)`, which ends most banners.
  std::string sequence_note() const {
    return formatted("(sequence is {}, version: {})", context_.sequence,
                     run().facts.interface_version);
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

inline SettingList ToolSpec::all_settings() const {
  SettingList all = settings;
  for (const Setting* setting : companion != nullptr ? companion().spec.settings : SettingList()) {
    if (std::count(all.begin(), all.end(), setting) == 0) all.push_back(setting);
  }
  return all;
}

}  // namespace kp

/// Declares the tool of this source file. kp_add_tool() sets the two other macros.
#define KP_DEFINE_TOOL(Class)                                                   \
  const kp::ToolDefinition& KP_TOOL_FUNCTION() {                                \
    static const auto* const definition =                                       \
        new kp::ToolDefinition(kp::ToolDefinition::of<Class>(KP_TOOL_LIBRARY)); \
    return *definition;                                                         \
  }
