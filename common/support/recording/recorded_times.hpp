// The times behind both the profile and space-time-stack's report, which are kept only once.
#pragma once

#include "support/mpi/world.hpp"
#include "support/recording/call_times.hpp"
#include "support/recording/device_times.hpp"

namespace kp {

/// The recorder offers its own to the tool right after it.
class RecordedTimes {
 public:
  static constexpr std::string_view kName = "recorded-times/1";
  static constexpr KindSet kKinds = kKernels | kRegions | kCopies | kCalls;

  /// Adds what these need to `wants`.
  RecordedTimes(const Context& context, Wants& wants);

  /// The description of the run and its one rank, round `tree`. Needs a pause.
  Profile describe(CallTree tree, const Report& report) const;
  /// Combines each of `parts` with its like on the other ranks, if the run asks for one report.
  Merged merge_over_ranks(const Report& report, std::string_view topic,
                          const std::function<std::vector<Profile*>()>& parts);

  const Reach position;
  CallTimes calls;
  DeviceTimes devices;
  bool has_text_report = false;

 private:
  const Run& run_;
  const Wants& wants_;
  bool waits_for_ranks_ = run_.settings.flag(kMpiCollective);
};

}  // namespace kp
