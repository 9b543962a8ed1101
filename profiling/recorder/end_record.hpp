// The totals and the fate of a dying process, written with no heap and no lock. It stays only if
// the process can no longer write its profile; `kp` then makes one of it. See docs/file-formats.md.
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
