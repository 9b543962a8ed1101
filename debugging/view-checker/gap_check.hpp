// Says what the checker cannot vouch for, because Kokkos's events did not reach it.
#pragma once

#include <utility>

#include "runtime/tool/common_services.hpp"
#include "views.hpp"

namespace kp::check {

class GapCheck {
 public:
  GapCheck(const Run& run, Views& views, Steps& steps, FaultLog& log)
      : gaps_(run.services.find<EventGaps>()), views_(views), steps_(steps), log_(log) {
    if (gaps_ != nullptr) gaps_->is_urgent = true;
  }

  /// Before each look. Unseen kernels may then be to blame for what it finds.
  void note_gaps() {
    if (gaps_ == nullptr || (gaps_->interrupted & (kKernels | kCopies)) == 0) return;
    const Nanoseconds time = gaps_->interrupted_time;
    if (std::exchange(interrupted_time_, time) != time) steps_.note_unchecked_step();
  }

  /// For the kernel that initialises a View; `newest` is the thread's latest block.
  void judge_initialisation(std::string_view kernel, const View* newest) {
    // With the table in sight, such a View is in a memory space that sends no events.
    if (unseen_view_ || (is_watched() && !gaps_->is_ledger_behind)) return;
    const std::size_t open = kernel.find('[');
    const std::size_t close = kernel.rfind(']');
    if (close == std::string_view::npos || open >= close - 1) return;
    const std::string_view label = kernel.substr(open + 1, close - open - 1);
    if ((newest == nullptr || newest->label != label) && !views_.has_label(label))
      unseen_view_ = label;
  }

  /// For a View whose free came late.
  void judge_free(const View& view) {
    const bool had_gap = is_watched() && (gaps_->was_paused || (gaps_->interrupted & kMemory) != 0);
    if (!had_gap && view.is_checked && unseen_free_.empty()) unseen_free_ = view.title();
  }

  /// Says whether the checker saw enough to give a verdict.
  void finish() {
    const auto give_up = [&](const std::string& why) {
      log_.add_problem(why +
                       ", so there is no verdict. That happens when the program replaces Kokkos's "
                       "callbacks or pauses the tools.");
    };
    for (const View* view : views_.checked()) {
      if (view->is_gone && unseen_free_.empty()) unseen_free_ = view->title();
    }
    const KindSet lost = gaps_ != nullptr ? gaps_->lost.load() : 0;
    const bool has_kernel_gap = gaps_ != nullptr && (gaps_->interrupted & kKernels) != 0;
    if ((lost & kKernels) != 0 || (has_kernel_gap && steps_.launches() == 0)) {
      give_up("The program's kernels were not seen");
    } else if ((lost & kMemory) != 0) {
      give_up("Some allocations or frees were not seen");
    } else if (unseen_view_ && !is_watched()) {
      give_up(formatted("View {} was made unseen", in_quotes(*unseen_view_)));
    } else if (!unseen_free_.empty()) {
      give_up(unseen_free_ + " was freed unseen");
    }
    if (unseen_view_ && is_watched()) {
      log_.add_note(
          formatted("Gaps in the events came so often that some Views, such as {}, were "
                    "checked late or not at all.",
                    in_quotes(*unseen_view_)));
    }
    if (has_kernel_gap) {
      log_.add_note(
          "The program replaced callbacks for kernels, and launches until the next other event "
          "were "
          "not seen.");
    }
    if (gaps_ != nullptr && gaps_->was_paused)
      log_.add_note("The program paused the tools, and launches in that time were not seen.");
  }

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
