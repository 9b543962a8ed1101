// Views made or freed inside a host kernel. From release 4.4 on, Kokkos then waits for itself.
#pragma once

#include "views.hpp"

namespace kp::check {

class NestingCheck {
 public:
  NestingCheck(const Run& run, const Views& views, const Steps& steps, FaultLog& log)
      : run_(run), views_(views), steps_(steps), log_(log) {}

  /// For its number.
  void note_kernel(const Step& kernel) { latest_kernel_ = kernel; }
  void judge_memory(const MemoryEvent& event);
  /// Freeing starts with a fence or a kernel, and hangs there before Kokkos reports it.
  void judge_frame(const Frame& frame);

 private:
  /// The host kernel in whose body the thread is at `place`; null if there is none.
  const Path* kernel_round(const Thread& thread, const Path& place) const;
  void report(const Thread& thread, const Path& kernel, std::string_view label, bool is_free);

  const Run& run_;
  const Views& views_;
  const Steps& steps_;
  FaultLog& log_;
  Step latest_kernel_;
  const Path* reported_ = nullptr;
};

}  // namespace kp::check
