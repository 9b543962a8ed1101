// Says what the checker cannot vouch for, because Kokkos's events did not reach it.
#pragma once

#include "runtime/tool/common_services.hpp"
#include "views.hpp"

namespace kp::check {

class GapCheck {
 public:
  GapCheck(const Run& run, Views& views, Steps& steps, FaultLog& log);

  /// Before each look. Unseen kernels may then be to blame for what it finds.
  void note_gaps();
  /// For the kernel that initialises a View; `newest` is the thread's latest block.
  void judge_initialisation(std::string_view kernel, const View* newest);
  /// For a View whose free came late.
  void judge_free(const View& view);
  /// Says whether the checker saw enough to give a verdict.
  void finish();

 private:
  bool is_watched() const { return gaps_ != nullptr && gaps_->is_watched; }

  EventGaps* gaps_;
  Views& views_;
  Steps& steps_;
  FaultLog& log_;
  Nanoseconds interrupted_time_ = 0;
  std::optional<std::string> unseen_view_;
  std::string unseen_free_;
};

}  // namespace kp::check
