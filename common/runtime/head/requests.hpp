#pragma once

#include "runtime/head/frames.hpp"

namespace kp {

/// Does what tools ask of the head.
class Requests final : public Head {
 public:
  Requests(RunState& run, Frames& frames) : run_(run), frames_(frames) {}

  std::uint64_t begin_call(const char* label, const Traffic& traffic) override;
  void end_call(std::uint64_t id, const std::optional<Traffic>& traffic) override;
  void fence(DeviceId device) override;
  bool while_paused(const std::function<void()>& read) override;
  Visit enter() override { return Visit(run_.threads); }
  void set_rank(int rank, int rank_count) override;
  void note_abort(Cause cause, int code) override;
  Timing timing_for(const Wants& wants) const override;
  KindSet events_from(Reach position) const override { return run_.chain.events_from(position); }
  std::size_t take_thread_slot() override { return thread_slots_++; }

 private:
  RunState& run_;
  Frames& frames_;
  std::size_t thread_slots_ = 0;
};

}  // namespace kp
