// The totals and the fate of a dying process, written with no heap and no lock. It stays only if
// the process can no longer write its profile; `kp` then makes one of it.
//
// It is JSON. Its times are nanoseconds, and in its strings each character stands for one byte.
//   heading        A profile with no figures. `rank`, `rank_count` and `timing` replace its own.
//   cause, signal, status, time, exception   How and when it ended; the type is mangled.
//   fences_withheld, kernels_withheld        Present if a gate kept some from the recorder.
//   thread, path   The innermost open frame.
//   stack, maps    The stack's addresses, and the text of /proc/self/maps.
//   threads        Each one's paths, numbered from 1, with raw totals and an `untimed` estimate.
//   spaces         Each one's peak and live blocks. Absent, like `threads`, after finalizing.
#pragma once

#include "formats/profile/profile.hpp"
#include "support/recording/call_times.hpp"
#include "support/recording/coverage.hpp"

namespace kp {

class EndRecord {
 public:
  /// `heading` describes the run, and has no figures.
  EndRecord(const Run& run, const CallTimes& times, const Profile& heading);

  /// Async-signal-safe.
  void write(Timing timing, Withheld withheld) const;
  /// For a profile that has been written as of `time`, and so tells all that an older record does.
  void remove_if_before(Nanoseconds time) const;

 private:
  static constexpr Nanoseconds kNever = std::numeric_limits<Nanoseconds>::max();

  const Run& run_;
  const CallTimes& times_;
  ShelteredString heading_;
  ShelteredString path_;
  ShelteredString draft_;
  mutable std::atomic<Nanoseconds> written_{kNever};
};

}  // namespace kp
