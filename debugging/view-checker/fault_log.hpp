// Keeps what was found, and has it on disk at once: a faulty program may crash or hang next.
#pragma once

#include "formats/check/result.hpp"
#include "steps.hpp"

namespace kp::check {

class FaultLog {
 public:
  FaultLog(const Run& run, const Steps& steps);

  /// False once a check has found too many.
  bool has_room_for(std::string_view check);
  /// False also for a fault like an earlier one; with no `view`, in whichever View.
  bool is_news(std::string_view check, std::string_view culprit,
               std::optional<std::string_view> view = {});
  /// One that `is_urgent` is printed at once even if `kp check` will sum up the run.
  void add(Fault fault, bool is_urgent = false);
  /// Only the first few are kept.
  void add_remark(const std::string& text);
  bool has_room_for_remark() const;
  void add_note(const std::string& text);
  void add_problem(const std::string& text);
  void count_skipped(const std::string& why) { ++result.skipped[why]; }
  void save();
  void finish();

  Result result;

 private:
  const Run& run_;
  const Steps& steps_;
  const bool has_own_report_;
  const bool stops_;
  bool is_saved_ = true;
};

}  // namespace kp::check
