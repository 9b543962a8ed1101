// Names the DualViews that the program has not marked, or not synced, when something depends on it.
#pragma once

#include <set>

#include "budget.hpp"
#include "cuda_calls.hpp"
#include "dual_views.hpp"
#include "shields.hpp"

namespace kp::check {

class StaleCheck {
 public:
  /// Lowers the shields for the time of an event, and then raises those that are wanted.
  class Event {
   public:
    explicit Event(StaleCheck& check) : check_(check) { check.lower_shields(); }
    ~Event() { check_.raise_shields(); }
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;

   private:
    StaleCheck& check_;
  };

  StaleCheck(const Run& run, Views& views, Shields& shields, const Steps& steps, FaultLog& log)
      : run_(run), views_(views), shields_(shields), steps_(steps), log_(log), duals_(run, views) {}

  bool is_on() const { return is_on_; }
  /// For a run in which not every step is looked at.
  void give_up() { is_on_ = false; }
  bool follows_any() const { return is_on_ && !duals_.empty(); }

  void add(View& view, const Thread& thread);
  void remove(const View& view);
  /// For a kernel or copy that runs alone, at a time when no device is at work.
  void begin_step(const Frame& frame, std::uint64_t launch);
  /// `newest` is the View that the step has initialised, if any.
  void end_step(const Frame& frame, const View* newest, const std::optional<Arguments>& arguments);
  /// For a step that was not alone, or did not end.
  void drop_step() { step_ = {}; }
  void note_modify(const Frame& frame);
  void note_sync(const Frame& frame);
  void finish();
  void describe_coverage() const;

 private:
  void lower_shields();
  void raise_shields();
  View* view_at(const void* address);
  std::vector<Side*> sides_on_host();
  void begin_copy(const Frame& frame);
  void end_copy(const Frame& frame);
  void end_gpu_kernel(const std::optional<Arguments>& arguments);
  void judge_flags_read(DualView& dual, const Trapped& access);
  void judge_use(DualView& dual, const Side& side, const Step& kernel, const std::string& verb,
                 const std::string& detail);
  void judge_end(DualView& dual);

  std::string place_of(const Call& call) const;
  std::string story_of(const DualView& dual, const Side& side) const;
  Fault fault_about(const DualView& dual, const Side& changed) const;
  void report(Fault fault);

  const Run& run_;
  Views& views_;
  Shields& shields_;
  const Steps& steps_;
  FaultLog& log_;
  DualViews duals_;
  bool is_on_ = true;
  Budget budget_{512U << 20U};  // In bytes.

  Step step_;
  bool is_on_host_ = false;
  bool has_hashed_host_ = false;
  /// The latest copy, which is a sync's if that is announced next.
  struct Copy {
    std::uintptr_t to = 0;
    std::uintptr_t from = 0;
    std::optional<Fault> loss;
  } copy_;
  std::map<std::uintptr_t, bool> syncs_to_host_;  // By instruction.
  std::set<std::string> unmarked_;
  std::uint64_t followed_ = 0;
  std::uint64_t untold_launches_ = 0;
};

}  // namespace kp::check
