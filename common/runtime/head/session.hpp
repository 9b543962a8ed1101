#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/head/allocations.hpp"
#include "runtime/head/frames.hpp"
#include "runtime/head/loader.hpp"
#include "runtime/head/sections.hpp"
#include "runtime/tool/foreign_tool.hpp"

namespace kp {

/// The head's life cycle, from `kokkosp_init_library` to the last report. It is never destroyed:
/// other threads and exit handlers may call at any time.
class Session final : public Head, public Sheltered {
 public:
  Session(int sequence, std::uint64_t interface_version, std::optional<Selection> selection);

  /// Makes the tools, if that is still to do. Their arguments arrive after `init`, so this waits
  /// for the first call that needs them. False unless the run is under way.
  bool start();
  bool is_waiting() const { return state_ == State::waiting; }
  bool is_running() const { return state_ == State::running; }
  /// The tool that gets Kokkos's tuning callbacks, if any does.
  ForeignTool* tuner() const { return tuner_; }

  void take_arguments(std::vector<std::string> words);
  void print_help(const std::string& program);
  void declare_metadata(const std::string& key, const std::string& value);
  void report(Occasion occasion) {
    if (start()) report_started(occasion);
  }
  void note_fork();
  /// Waits for the outside listener that is running, and calls none again: their owners are ending.
  void dismiss_listeners() {
    const std::lock_guard lock(listening);
    has_dismissed_listeners = true;
  }

  /// From now on keeps each thread's regions, also if no tool takes them.
  void track_regions();
  KindSet wanted_events() const { return run.chain.events() | (tracks_regions_ ? kRegions : 0); }
  /// The thread that started the run; null until then.
  Thread* first_thread() const { return first_thread_; }

  // What tools ask for; see requests.cpp.
  std::uint64_t begin_call(const char* label, const Traffic& traffic) override;
  void end_call(std::uint64_t id, const std::optional<Traffic>& traffic) override;
  Path* add_twin(Thread& thread, const Path& model, const char* label) override {
    return kp::add_twin(run, thread, model, label);
  }
  void fence(DeviceId device) override;
  bool while_paused(const std::function<void()>& read) override;
  Visit enter() override { return Visit(run.threads); }
  void set_rank(int rank, int rank_count) override;
  void note_abort(Cause cause, int code) override;
  Timing timing_for(const Wants& wants) const override;
  KindSet events_from(Reach position) const override { return run.chain.events_from(position); }
  bool fences_kernels() const override { return run.chain.fences_kernels(); }
  std::optional<Nanoseconds> timed_fence(Thread& thread, const Path& place,
                                         DeviceId device) override;
  std::size_t take_thread_slot() override { return thread_slots_++; }

  RunState run;
  Frames frames{run};
  Allocations allocations{run, frames};
  Sections sections{run};
  /// The listeners of kp_tools.h run under this lock, until they are dismissed.
  std::recursive_mutex listening;
  bool has_dismissed_listeners = false;

 private:
  enum class State : std::uint8_t { waiting, starting, running, over };

  void load(const TakeTool& take);
  void add_tool(const ListedTool& listed, SettingList& known_settings);
  void make_tools();
  void end_thread(Thread& thread);
  void report_started(Occasion occasion);
  void start_checkpoints();
  void checkpoint(Occasion occasion);
  void warn_of_stuck_thread();

  int sequence_;
  std::optional<Selection> selection_;
  std::vector<std::string> raw_arguments_;
  bool arguments_taken_elsewhere_ = false;
  std::size_t thread_slots_ = 0;
  ForeignTool* tuner_ = nullptr;
  std::atomic<bool> has_forked_{false};
  std::atomic<bool> has_outlived_first_thread_{false};
  std::atomic<bool> tracks_regions_{false};
  std::atomic<Thread*> first_thread_{nullptr};
  std::recursive_mutex life_cycle_;
  std::atomic<State> state_{State::waiting};
};

}  // namespace kp
